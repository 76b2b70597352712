import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { createSandbox } from "../../../dist/testing.js";
import { BUILDS, here } from "./builds.js";
import { CLIENTS } from "./clients.js";

/** Each client's source, and the main entry that `evolink-sdk` stands for in it. */
const { "evolink-sdk": own, ...peers } = CLIENTS;
const SUBJECTS = [
  ...Object.entries(BUILDS).map(([build, root]) => ({
    name: `evolink-sdk ${build}`,
    source: own,
    entry: `${root}/dist/index.js`,
  })),
  ...Object.entries(peers).map(([name, source]) => ({ name, source, entry: "none" })),
];

const answer = await createSandbox().fetch(
  "https://stub.invalid/v1/pricing-rules/seedance-2.0-text-to-video",
  {
    headers: { authorization: "Bearer bench" },
  },
);
export const RULES = await answer.text();

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function bundle({ name, source, entry }) {
  const options = {
    stdin: { contents: source, resolveDir: here("..") },
    alias: { "evolink-sdk": entry },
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
function unbundled({ name, source, entry }) {
  const path = here(`../.work/bench/unbundled-${name.replace(" ", "-")}.mjs`);
  writeFileSync(path, source.replace('"evolink-sdk"', `"${pathToFileURL(entry)}"`));
  return { url: pathToFileURL(path).href };
}

export function comparePeers() {
  const bundles = SUBJECTS.map(bundle);
  const [cpu, cold] = [medians("cpu", 9, bundles), medians("cold", 9, bundles)];
  const start = medians("start", 21, SUBJECTS.map(unbundled));
  return bundles.map(({ name, bytes }, index) => ({
    client: name,
    "CPU per submit, µs": Math.round(cpu[index]),
    "CPU to first request, unbundled, ms": Math.round(start[index]),
    "cold start, bundled, ms": Number(cold[index].toFixed(1)),
    "gzipped, kB": Number((bytes / 1000).toFixed(1)),
  }));
}

export const measureHeap = () =>
  measure("heap", bundle(SUBJECTS[0]))
    .map((mib) => `${mib.toFixed(1)} MiB`)
    .join(", ");
