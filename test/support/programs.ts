import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Bundles a program of this repository with the SDK's source, so that each child process starts quickly. */
export function program(path) {
  const outfile = join(
    ROOT,
    "node_modules/.cache/programs",
    `${process.pid}-${basename(path, ".ts")}.mjs`,
  );
  const external = [
    "@modelcontextprotocol/sdk",
    "@modelcontextprotocol/server",
    "proper-lockfile",
    "@hono/node-server",
    "commander",
    "mediabunny",
    "@cf-wasm/photon",
  ];
  buildSync({
    absWorkingDir: ROOT,
    entryPoints: [path],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    external,
  });
  return outfile;
}
