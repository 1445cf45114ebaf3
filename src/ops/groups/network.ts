import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { operation, option } from "../operation.ts";
import { count, flag, GREP, hostName, listOf, matching } from "../parameters.ts";

/** Only what is known to list: other options kill sockets or write files, and can be clustered or abbreviated. */
const ssWord = matching(
  /^(-[tuwxlanrpeiomsHO46]+|--(tcp|udp|unix|listening|all|numeric|processes|summary)|[\w:*([=!<>)][\w:*.()[\]/=!<> -]*)$/,
  "a filter, or options from -tuwxlanrpeiomsHO46",
);
const netstatWord = matching(
  /^(-[tuwxlanrpeiosgW46]+|--(tcp|udp|listening|all|numeric|program))$/,
  "options from -tuwxlanrpeiosgW46",
);
const FIREWALL = {
  listTarget: z.enum(["ports", "services", "all"]).default("ports"),
  zone: matching(/^\w[\w-]*$/, "a zone").optional(),
  permanent: flag,
};
const firewall = (zone?: string, permanent?: boolean) =>
  ["firewall-cmd", zone && `--zone=${zone}`, permanent && "--permanent"] as const;

export const network = [
  operation("ip_addr", "Network interfaces and addresses.", GREP, { command: () => ["ip", "addr"] }),
  operation("ip_route", "Routes and gateway.", GREP, { command: () => ["ip", "route"] }),
  operation(
    "ss",
    "Listening ports and connections.",
    { args: listOf(ssWord).default(["-tuln"]), ...GREP },
    {
      keywords: "sockets open using",
      sudo: true,
      command: ({ args }) => ["ss", args],
    },
  ),
  operation(
    "netstat",
    "Listening ports, on hosts without ss.",
    { args: listOf(netstatWord).default(["-tuln"]), ...GREP },
    {
      sudo: true,
      command: ({ args }) => ["netstat", args],
    },
  ),
  operation(
    "ping_host",
    "Ping an address from the host.",
    { host: hostName, count: count(1, 100).default(4) },
    {
      keywords: "reach latency",
      command: (args) => ["ping", "-c", args.count, args.host],
    },
  ),
  operation(
    "traceroute",
    "The hops to an address.",
    { host: hostName, maxHops: count(1, 255).optional() },
    {
      command: ({ host, maxHops }) => ["traceroute", option("-m", maxHops), host],
    },
  ),
  operation(
    "nslookup",
    "Resolve a DNS name.",
    { host: hostName, server: hostName.optional() },
    {
      command: ({ host, server }) => ["nslookup", host, server],
    },
  ),
  operation(
    "dig",
    "DNS records.",
    {
      host: hostName,
      recordType: matching(/^[a-z]\w*$/i, "a type such as MX").optional(),
      server: hostName.optional(),
    },
    {
      keywords: "resolve domain",
      command: ({ host, recordType, server }) => ["dig", host, recordType, server && `@${server}`],
    },
  ),
  operation(
    "curl_http",
    "Send an HTTP request from the host.",
    {
      method: matching(/^[a-z]+$/i, "a method such as GET"),
      url: matching(/^https?:\/\/[^\s\0]+$/i, "an http or https URL"),
      headers: listOf(matching(/^\w[\w-]*:[^\r\n\0]*$/, "Name: value")).optional(),
      body: z.string().optional(),
      timeoutSeconds: count(1, 3600).optional(),
      followRedirects: flag,
    },
    {
      keywords: "health endpoint api website responding",
      risk: "normal",
      command: ({ method, url, headers, body, timeoutSeconds, followRedirects }) => [
        "curl",
        "-X",
        method.toUpperCase(),
        followRedirects && ["-L", "--proto-redir", "=http,https"],
        option("--max-time", timeoutSeconds),
        headers?.map((header) => ["-H", header]),
        url,
        body !== undefined && ["--data-binary", "@-"],
        /^head$/i.test(method) && "-I",
        "-gsS",
        "-w",
        "\\nHTTP %{http_code}",
      ],
      stdin: ({ body }) => body,
      preview: ({ body = "" }) => body,
    },
  ),
  operation("firewall_list", "What firewalld lets in.", FIREWALL, {
    keywords: "ports open blocked",
    sudo: true,
    command: ({ listTarget, zone, permanent }) => [firewall(zone, permanent), `--list-${listTarget}`],
  }),
  operation(
    "firewall_cmd",
    "Open or close a port in firewalld.",
    {
      action: z.enum(["list", "add-port", "remove-port", "reload"]),
      port: matching(/^\d+(-\d+)?\/[a-z]+$/, "a port such as 80/tcp").optional(),
      ...FIREWALL,
    },
    {
      risk: "high",
      sudo: true,
      command({ action, port, listTarget, zone, permanent }) {
        if (action === "list") return [firewall(zone, permanent), `--list-${listTarget}`];
        if (action === "reload") return [firewall(), "--reload"];
        if (!port) throw new ToolError("INVALID_INPUT", `${action} needs port.`, "Pass one such as 80/tcp.");
        return [firewall(zone, permanent), `--${action}=${port}`];
      },
    },
  ),
];
