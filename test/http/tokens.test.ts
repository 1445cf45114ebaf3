import { UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";
import { AUDIENCE, KEY, startHttp, startIssuer } from "../support/http.ts";

test("a token is checked for all that it claims, and the challenge says what is wrong", async () => {
  const [issuer, stranger] = [await startIssuer(), await startIssuer()];
  const server = await startHttp({ config: { ...issuer.config, jwtAllow: ['payload.team == "a"'], apiKey: KEY } });
  const claims = { sub: "ann", team: "a" };
  const good = await issuer.token(claims);
  const foreign = await stranger.token({ ...claims, iss: issuer.url });
  const cases = [
    [200, good],
    [200, KEY],
    [401, await issuer.token(claims, { expiresIn: -1 }), "has expired"],
    [401, await issuer.token({ ...claims, exp: undefined }), "exp claim"],
    [401, await issuer.token({ ...claims, nbf: Date.now() }), "nbf claim"],
    [401, await issuer.token({ ...claims, aud: "other" }), "aud claim"],
    [401, await issuer.token({ ...claims, iss: stranger.url }), "iss claim"],
    [401, new UnsecuredJWT({ ...claims, iss: issuer.url, aud: AUDIENCE }).setExpirationTime("1h").encode(), "unsigned"],
    [401, good.replace(/[^.]+$/, foreign.split(".")[2]), "wrongly signed"],
    [401, foreign, "names no key"],
    [401, "nonsense", "not a valid JWT"],
    [403, await issuer.token({ sub: "bob", team: "b" }), "insufficient_scope"],
    [403, await issuer.token({ sub: "bob" }), "insufficient_scope"],
  ];
  for (const [status, token, says] of cases) {
    const answer = await server.send({ token });
    expect(answer.status, says).toBe(status);
    if (says) expect(answer.headers["www-authenticate"]).toContain(says);
    expect(answer.text + server.output()).not.toContain(token);
  }

  const challenge = (await server.send()).headers["www-authenticate"];
  const [, metadata] = /^Bearer resource_metadata="(.*)"$/.exec(challenge);
  expect(await (await fetch(metadata)).json()).toEqual({
    resource: server.url,
    authorization_servers: [issuer.url],
    bearer_methods_supported: ["header"],
  });
  expect(JSON.parse((await server.get("/.well-known/oauth-authorization-server")).text)).toMatchObject({
    issuer: issuer.url,
    token_endpoint: `${issuer.url}/token`,
  });
});

test("a new key works at once, and known keys outlast their issuer", async () => {
  const issuer = await startIssuer();
  const server = await startHttp({ config: { ...issuer.config, jwksCacheTime: "1ms" } });
  const unprepared = await startHttp({ config: issuer.config });
  const cached = await startHttp({ config: issuer.config });
  expect((await cached.send({ token: await issuer.token({ sub: "a" }) })).status).toBe(200);
  const { kid } = await issuer.server.issuer.keys.generate("ES384");
  const rotated = await issuer.token({ sub: "a" }, { kid });
  expect((await cached.send({ token: rotated })).status).toBe(200);
  expect((await server.send({ token: rotated })).status).toBe(200);

  const later = await issuer.token({ sub: "b" });
  await issuer.server.stop();
  expect((await server.send({ token: later })).status).toBe(200);
  expect(await unprepared.send({ token: later })).toMatchObject({ status: 503, headers: { "retry-after": "2" } });
  expect((await unprepared.get("/.well-known/oauth-authorization-server")).status).toBe(502);
});

test("a session serves only its caller, and its stream ends with the token", async () => {
  const issuer = await startIssuer();
  const server = await startHttp({ config: issuer.config });
  const token = await issuer.token({ sub: "ann" });
  const headers = { "mcp-session-id": (await server.send({ token })).headers["mcp-session-id"] };
  const body = { jsonrpc: "2.0", id: 2, method: "ping" };
  expect((await server.send({ token: await issuer.token({ sub: "bob" }), headers, body })).status).toBe(404);
  expect((await server.send({ token, headers, body })).status).toBe(200);
  const authorization = `Bearer ${await issuer.token({ sub: "ann" }, { expiresIn: 3 })}`;
  const stream = await fetch(server.url, { headers: { ...headers, authorization, accept: "text/event-stream" } });
  expect(stream.status).toBe(200);
  await expect(stream.text()).rejects.toThrow("terminated");
  expect((await server.send({ token, headers, method: "DELETE" })).status).toBe(200);
  expect((await server.send({ token, headers, body })).status).toBe(404);
});

test("an allow-condition that does not compile stops the start", () => {
  const jwt = [
    "--jwks-uri",
    "http://127.0.0.1:1",
    "--jwt-issuer",
    "i",
    "--jwt-audience",
    "a",
    "--jwt-allow",
    "payload.a ==",
  ];
  expect(runHaft([temporaryFolder(), "--port", "0", ...jwt])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("`payload.a ==`"),
  });
});
