// Runs the halves of pairs.mjs, and holds docs/field-score.md to that table. ../releases.sh prepares and calls it.
// Usage: node run.mjs BINARY WORK REPORTS [PAIR...]
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { halves, judgePage } from "./judge.mjs";
import { pairs } from "./pairs.mjs";

const [binary, work, reports, ...wanted] = process.argv.slice(2);
const offline = ["unshare", process.getuid() === 0 ? "-n" : "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

// runHalf returns what is wrong, or nothing. The harness is in the namespace too, or it could not reach the release.
function runHalf(name, half) {
  const pair = pairs[name];
  const [home, scratch] = ["home-", "scratch-"].map((prefix) => mkdtempSync(join(work, prefix)));
  writeFileSync(join(scratch, "note.txt"), "A note.\n");
  const report = join(reports, `${name}-${half}.json`);
  rmSync(report, { force: true });

  const [role, ...target] = pair[half];
  const leads = half === "faulty" && pair.leads;
  const cases = leads ? [] : ["--run", pair.case];
  const [program, ...args] = [...offline, binary, role, ...cases, "--json", report, ...(pair.flags ?? []), ...target];
  const run = spawnSync(program, args.map((arg) => arg.replaceAll("{scratch}", scratch)), {
    cwd: import.meta.dirname, env: { PATH: process.env.PATH, HOME: home }, encoding: "utf8", timeout: 240_000,
  });
  if (run.error) return run.error.message;
  if (!existsSync(report)) return `no report: ${run.stderr.trim()}`;

  if (leads && !leads.test(run.stdout)) return `the first cause does not match ${leads}: ${run.stdout}`;

  const [{ results, unreachable }] = JSON.parse(readFileSync(report, "utf8")).targets;
  const own = results.filter((result) => result.case === pair.case);
  return own.length === 0 && unreachable ? unreachable : halves[half](own, pair);
}

function runPair(name) {
  if (!Object.hasOwn(pairs, name)) return ["no such pair"];
  const pair = pairs[name];
  const began = Date.now();
  const problems = Object.keys(halves).filter((half) => pair[half]).flatMap((half) => {
    const problem = runHalf(name, half);
    return problem ? [`${half} half: ${problem}`] : [];
  });
  if (problems.length === 0) {
    const seconds = ((Date.now() - began) / 1000).toFixed(1);
    console.log(`${name}: ${pair.case} finds the fault${pair.fixed ? ", and passes the fix" : ""} (${seconds} s)`);
  }
  return problems;
}

function fail(what, problem) {
  console.error(`${what}: NOT AS EXPECTED: ${problem}`);
  process.exitCode = 1;
}

const stale = judgePage(readFileSync(join(import.meta.dirname, "../../../docs/field-score.md"), "utf8"), pairs);
if (stale) fail("docs/field-score.md", stale);
for (const name of wanted.length > 0 ? wanted : Object.keys(pairs)) {
  for (const problem of runPair(name)) fail(name, problem);
}
