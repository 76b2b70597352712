// Measures the built SDK beside its last release and its peers, against stubs, the sandbox and loopback. docs/performance.md has the method.
// To run only some measures, give a word of each name: npm run bench -- peers limits
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { BUILDS, buildRelease, here } from "./builds.js";

/** Each is the module and the function that measure it. `alone` is for what the last release lacks, or what measures it itself. */
const MEASURES = [
  ["Beside its peers", "peers", "comparePeers", "alone"],
  ["The installed package", "own", "installedSize"],
  ["Pure estimates", "own", "estimates"],
  ["router.plan over all video models", "own", "planning"],
  ["Round trips before a cold client's paid POST", "own", "roundTrips"],
  ["Batch of 50, 200 ms per submit", "own", "batch"],
  ["Following 50 one-minute tasks", "own", "following"],
  ["1,000 concurrent runs of one minute", "load", "runs"],
  ["1,000 browsers watching for a minute", "load", "browsers"],
  ["Peak memory for ten uploads from one 95 MB Buffer", "load", "uploads"],
  ["Memory held for a 50 MB upload through the handler", "load", "handlerUpload"],
  ["SQL statements", "jobs", "statements"],
  ["jobs.start with a database 50 ms away", "jobs", "distantStart"],
  ["A queue of 400 jobs at 8 a minute", "limits", "queue"],
  ["jobs.sync of 10,000 running jobs on PostgreSQL", "jobs", "syncing", "alone"],
  ["jobs.find and jobs.delete, by the number of jobs", "jobs", "findAndDelete", "alone"],
  ["Heap after 10,000 and 100,000 submits", "peers", "measureHeap", "alone"],
  ["tsc on a file of 20 calls", "own", "typeChecking", "alone"],
  ["Relay memory for one 95 MiB upload", "own", "relayMemory"],
  ["runBatch of 300 under limits", "limits", "limits"],
  ["PostgreSQL, by the number of orders", "orders", "orders", "alone"],
  ["orders.totals over 100,000 orders", "orders", "totals", "alone"],
];

const words = process.argv.slice(2);
buildRelease();
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [title, module, name, alone] of MEASURES) {
  if (words.length > 0 && !words.some((word) => title.includes(word))) continue;
  for (const [build, root] of Object.entries(BUILDS).slice(0, alone ? 1 : 2)) {
    const printed = execFileSync(
      process.execPath,
      ["--no-warnings", "--expose-gc", here("measure.js"), module, name],
      {
        env: { ...process.env, BENCH_ROOT: root },
      },
    );
    const result = JSON.parse(printed);
    console.log(`${title} (${build}): ${Array.isArray(result) ? "" : result}`);
    if (Array.isArray(result)) console.table(result);
  }
}
