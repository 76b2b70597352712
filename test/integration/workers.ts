import { buildSync } from "esbuild";
import { Miniflare } from "miniflare";
import { onTestFinished } from "vitest";
import { CONSUMER } from "./consumer.js";

/** Bundles for a browser-like platform, where a `node:` import is an error. */
export function bundle(path, options) {
  return buildSync({
    absWorkingDir: CONSUMER,
    entryPoints: [path],
    bundle: true,
    format: "esm",
    write: false,
    ...options,
  }).outputFiles?.[0].text;
}

export function startWorker(path, options) {
  const worker = new Miniflare({
    modules: [{ type: "ESModule", path: "worker.js", contents: bundle(path) }],
    cf: false,
    ...options,
  });
  onTestFinished(() => worker.dispose());
  return worker;
}
