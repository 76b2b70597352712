import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { createSandbox } from "../../../dist/testing.js";
import { CLIENTS } from "./clients.js";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const answer = await createSandbox().fetch(
  "https://stub.invalid/v1/pricing-rules/seedance-2.0-text-to-video",
  {
    headers: { authorization: "Bearer bench" },
  },
);
export const RULES = await answer.text();

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function bundle(name) {
  const options = {
    stdin: { contents: CLIENTS[name], resolveDir: here("..") },
    alias: { "evolink-sdk": here("../../../dist/index.js") },
    external: ["node:*"],
    bundle: true,
    minify: true,
    logLevel: "error",
    format: "esm",
  };
  const outfile = here(`../.work/bench/${name.replace(" ", "-")}.mjs`);
  buildSync({ ...options, outfile });
  return {
    name,
    url: pathToFileURL(outfile).href,
    bytes: gzipSync(buildSync({ ...options, write: false }).outputFiles[0].contents, { level: 9 })
      .length,
  };
}

function measure(what, { url }) {
  return JSON.parse(
    execFileSync(process.execPath, ["--expose-gc", here("child.js"), what, url, RULES], {
      encoding: "utf8",
    }),
  );
}

/** The clients take turns in each round, so that a busy moment hits them all. */
function medians(what, rounds, bundles) {
  const results = Array.from({ length: rounds }, () => bundles.map((one) => measure(what, one)));
  return bundles.map((_, index) => median(results.map((round) => round[index])));
}

/** The client's source in a file, which imports its package as Node finds it. */
function unbundled(name) {
  const path = here(`../.work/bench/unbundled-${name.replace(" ", "-")}.mjs`);
  writeFileSync(
    path,
    CLIENTS[name].replace('"evolink-sdk"', `"${pathToFileURL(here("../../../dist/index.js"))}"`),
  );
  return { url: pathToFileURL(path).href };
}

export function comparePeers() {
  const bundles = Object.keys(CLIENTS).map(bundle);
  const [cpu, cold] = [medians("cpu", 9, bundles), medians("cold", 9, bundles)];
  const start = medians("start", 21, Object.keys(CLIENTS).map(unbundled));
  return bundles.map(({ name, bytes }, index) => ({
    client: name,
    "CPU per submit, µs": Math.round(cpu[index]),
    "CPU to first request, unbundled, ms": Math.round(start[index]),
    "cold start, bundled, ms": Number(cold[index].toFixed(1)),
    "gzipped, kB": Number((bytes / 1000).toFixed(1)),
  }));
}

export const measureHeap = () => measure("heap", bundle("evolink-sdk"));
