// The calls that the soak mixes. Each is given `call`, which resolves to the text, or to how it failed;
// and `places`, the prefixes of the machines that hold files.
import fc from "fast-check";
import { LAST_LINE, PAIRS } from "./ledger.js";

/** A refusal says that nothing changed. After a lost server or host, either outcome is right. */
const outcome = (result, ifDone) => (result.isUnknown ? undefined : result.text === undefined ? !ifDone : ifDone);

async function addToPair({ call, ledger, pick, unique, places }) {
  const [token, pair] = [unique(), pick([...Array(PAIRS).keys()])];
  const paths = ["a", "b"].map((side) => `${pick(["", ...places])}${side}${pair}.txt`);
  const edits = [{ oldText: LAST_LINE, newText: `${token}\n${LAST_LINE}` }];
  const added = await call("edit", { files: paths.map((path) => ({ path, edits })) });
  ledger.token(token, paths, outcome(added, true));
  if (added.text && pick([true, false, false])) {
    const change = Number(/^change (\d+)/.exec(added.text)[1]);
    ledger.token(token, paths, outcome(await call("undo", { change }), false));
  }
}

async function lifeOfAFile({ call, ledger, pick, unique, places }) {
  const name = unique();
  const content = `${name} é\r\n`.repeat(pick([1, 100, 20_000]));
  const names = ["new", "moved"].map((folder) => `${pick(places)}${folder}/${name}`);
  const steps = [
    [names[0], "create", { files: [{ path: names[0], content }] }],
    [names[1], "move", { moves: [{ source: names[0], destination: names[1] }] }],
    [null, "delete", { paths: [names[1]] }],
  ].slice(0, pick([2, 3, 3, 3]));
  let place = null;
  for (const [next, tool, args] of steps) {
    const isDone = outcome(await call(tool, args), true);
    ledger.file(content, names, isDone === undefined ? [place, next] : [isDone ? next : place]);
    if (!isDone) return;
    place = next;
  }
}

/** Other commands run meanwhile, so any of them may get a file into its change. A checkpoint must bring it back all the same. */
async function lostToACommand({ call, ledger, pick, unique }) {
  const name = unique();
  const [content, path] = [`${name}\n`, `ran/${name}`];
  const steps = [
    [path, "exec", { command: `mkdir -p ran; printf '${content}' > ${path}` }],
    [path, "checkpoint", { name }],
    [null, "exec", { command: `rm ${path}` }],
    [path, "undo", { since: name, path, force: true }],
    [null, "exec", { command: `rm ${path}` }],
  ].slice(0, pick([4, 5, 5, 5]));
  let place = null;
  for (const [next, tool, args] of steps) {
    const isDone = outcome(await call(tool, args), true);
    ledger.file(content, [path], isDone === undefined ? [place, next] : [isDone ? next : place]);
    if (!isDone) return;
    place = next;
  }
}

export const ACTIONS = [
  addToPair,
  addToPair,
  addToPair,
  lifeOfAFile,
  lostToACommand,
  ({ call, pick, places }) => call("read", { path: `${pick(places)}a0.txt`, tail: 20 }),
  ({ call, pick, places }) => call("search_text", { path: `${pick(places)}a1.txt`, searchPattern: LAST_LINE }),
  ({ call }) => call("search_text", { path: "src", searchPattern: "export" }),
  ({ call, pick, places }) => call("list", { path: `${pick(places)}.` }),
  ({ call }) => call("overview", {}),
  ({ call }) => call("find_symbol", { name: "f0", show: "callers" }),
  ({ call, pick, places }) => call("exec", { command: "seq 1000", host: pick(places).slice(0, -1) || undefined }),
  ({ call }) => call("exec", { command: "sleep 600 & sleep 600", timeoutMs: 100 }),
];

/** Chooses by SEED. Each `stream` has its own choices. */
export function picker(stream) {
  const numbers = fc.sample(fc.noBias(fc.nat()), {
    seed: Number(process.env.SEED ?? 1) * 100 + stream,
    numRuns: 200_000,
  });
  let at = 0;
  return (choices) => choices[numbers[at++ % numbers.length] % choices.length];
}
