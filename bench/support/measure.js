export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The median milliseconds of each action. They take turns, so that a busy moment hits all alike. */
export async function race(actions, rounds, warmUp = 1) {
  const times = Object.fromEntries(Object.keys(actions).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, action] of Object.entries(actions)) {
      const ms = await timed(action);
      if (round >= 0) times[name].push(ms);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

function rounded(value) {
  return value >= 100 ? String(Math.round(value)) : String(Number(value.toPrecision(3)));
}

/** Prints one row of the table: Haft's figure, the others', and whether it is within `most` (or at `least`). */
export function report(what, unit, { haft, ...others }, { most, least } = {}) {
  const beside = Object.entries(others).map(([name, value]) => `${name} ${rounded(value)}`);
  const met = most === undefined ? haft >= least : haft <= most;
  const target =
    (most ?? least) === undefined
      ? ""
      : `${most === undefined ? "≥" : "≤"} ${rounded(most ?? least)}: ${met ? "met" : "MISSED"}`;
  console.log(`| ${what} | ${rounded(haft)} ${unit} | ${beside.join(", ")} | ${target} |`);
}
