// Packs the SDK and installs it in .work/consumer, with the examples and the runtime jobs beside it.
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "../support/process.js";
import { ROOT } from "../support/programs.js";

export const HERE = join(ROOT, "test/integration");
export const CONSUMER = join(HERE, ".work/consumer");
export const TARBALL = join(CONSUMER, "evolink-sdk.tgz");

export const binary = (name) => join(HERE, "node_modules/.bin", name);
export const install = (cwd, ...sources) =>
  succeed("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", ...sources], { cwd });

export async function setup() {
  rmSync(CONSUMER, { recursive: true, force: true });
  mkdirSync(CONSUMER, { recursive: true });
  const printed = await succeed("npm", ["pack", "--silent", "--pack-destination", CONSUMER], {
    cwd: ROOT,
  });
  cpSync(join(CONSUMER, printed.trim().split("\n").at(-1)), TARBALL);
  writeFileSync(join(CONSUMER, "package.json"), '{"private":true,"type":"module"}');
  // Without one of its own, tools would find the repository's, which points the package's name at the source.
  writeFileSync(
    join(CONSUMER, "tsconfig.json"),
    '{"compilerOptions":{"target":"es2022","module":"nodenext","strict":true,"noEmit":true}}',
  );
  await install(CONSUMER, TARBALL);
  cpSync(join(ROOT, "examples"), join(CONSUMER, "examples"), {
    recursive: true,
    filter: (path) => !path.endsWith("studio"),
  });
  cpSync(join(HERE, "runtimes"), CONSUMER, { recursive: true });
}
