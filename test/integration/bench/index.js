// Measures the built SDK beside its peers, against stubs, the sandbox and loopback. docs/performance.md has the method.
// To run only some measures, give a word of each name: npm run bench -- peers limits
import { cpus } from "node:os";
import { limits } from "./limits.js";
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
