// Measures the built SDK beside its peers, against stubs, the sandbox and loopback. docs/performance.md has the method.
import { cpus } from "node:os";
import * as own from "./own.js";
import { comparePeers, measureHeap } from "./peers.js";

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
console.table(comparePeers());

const MEASURES = {
  "Pure estimates": own.estimates,
  "Batch of 50, 200 ms per submit": own.batch,
  "Following 50 one-minute tasks": own.following,
  "Requests before the paid POST": own.requestsBeforePost,
  "Heap after 10,000 and 100,000 submits": () =>
    measureHeap()
      .map((mib) => `${mib.toFixed(1)} MiB`)
      .join(", "),
  "tsc on a file of 20 calls": own.typeChecking,
  "Relay memory for one 95 MiB upload": own.relayMemory,
};
for (const [name, measure] of Object.entries(MEASURES)) console.log(`${name}: ${await measure()}`);
