// One measurement of one bundled client, in a process of its own: node child.js <measure> <bundle> <rule document>
const [measure, bundle, rules] = process.argv.slice(2);

// Node loads its fetch classes on first use. That is no part of any client, so it is done before the clock starts.
await new Response("{}").json();
new Request("https://stub.invalid");

let firstRequestAt = 0;
let cpuAtFirstRequest = null;
async function stub(input, init) {
  firstRequestAt ||= performance.now();
  cpuAtFirstRequest ??= process.cpuUsage(cpuAtStart);
  const isPost = (init?.method ?? input.method).toUpperCase() === "POST";
  return new Response(isPost ? '{"id":"task-1","request_id":"task-1"}' : rules, {
    headers: { "content-type": "application/json" },
  });
}

const cpuAtStart = process.cpuUsage();
const startedAt = performance.now();
const submit = (await import(bundle)).connect(stub);
async function repeat(count) {
  for (let done = 1; done <= count; done++) {
    await submit();
    // Real I/O would let the event loop turn, and finalisers run only then.
    if (done % 100 === 0) await new Promise(setImmediate);
  }
}

/** Node frees a Request's signal through finalisers, which take a few rounds of collection. */
async function heap() {
  for (let round = 0; round < 5; round++) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    globalThis.gc();
  }
  return process.memoryUsage().heapUsed / 2 ** 20;
}

const MEASURES = {
  cold: () => repeat(1).then(() => firstRequestAt - startedAt),
  start: () => repeat(1).then(() => (cpuAtFirstRequest.user + cpuAtFirstRequest.system) / 1000),
  cpu: async () => {
    await repeat(5000);
    const before = process.cpuUsage();
    await repeat(5000);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 5000;
  },
  heap: async () => [await repeat(10_000).then(heap), await repeat(90_000).then(heap)],
};
console.log(JSON.stringify(await MEASURES[measure]()));
