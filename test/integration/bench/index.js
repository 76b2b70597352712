// Measures the built SDK beside its peers, against stubs, the sandbox and loopback. docs/performance.md has the method.
// To run only some measures, give a word of each name: npm run bench -- peers limits
import { cpus } from "node:os";
import { queries, syncing } from "./jobs.js";
import { limits } from "./limits.js";
import * as load from "./load.js";
import { orders } from "./orders.js";
import * as own from "./own.js";
import { comparePeers, measureHeap } from "./peers.js";

const MEASURES = {
  "Beside its peers": comparePeers,
  "Pure estimates": own.estimates,
  "router.plan over all video models": own.planning,
  "Round trips before a cold client's paid POST": own.roundTrips,
  "Batch of 50, 200 ms per submit": own.batch,
  "Following 50 one-minute tasks": own.following,
  "1,000 concurrent runs of one minute": load.runs,
  "1,000 browsers watching for a minute": load.browsers,
  "Peak memory for ten uploads from one 95 MB Buffer": load.uploads,
  "jobs.sync of 10,000 running jobs on PostgreSQL": syncing,
  "Queries for one job": queries,
  "Heap after 10,000 and 100,000 submits": () =>
    measureHeap()
      .map((mib) => `${mib.toFixed(1)} MiB`)
      .join(", "),
  "tsc on a file of 20 calls": own.typeChecking,
  "Relay memory for one 95 MiB upload": own.relayMemory,
  "runBatch of 300 under limits": limits,
  "PostgreSQL, by the number of orders": orders,
};

const words = process.argv.slice(2);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, measure] of Object.entries(MEASURES)) {
  if (words.length > 0 && !words.some((word) => name.includes(word))) continue;
  const result = await measure();
  console.log(`${name}: ${Array.isArray(result) ? "" : result}`);
  if (Array.isArray(result)) console.table(result);
}
