// Prints what each part adds to a bundle, minified and gzipped, and fails if one has outgrown its limit.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

// The client misses its target of 105 kB (docs/performance.md says why), so its limit only stops further growth.
const PARTS = [
  { name: "EvoLink", from: "index", limit: 122_000 },
  { name: "evaluateExpression", from: "pricing", limit: 8000, without: /zod|decimal/ },
  { name: "scheduleBatch", from: "batch", limit: 2000, without: /zod|decimal/ },
];

for (const { name, from, limit, without } of PARTS) {
  const stdin = { contents: `export { ${name} } from "./dist/${from}.js"`, resolveDir: "." };
  const { outputFiles, metafile } = buildSync({
    stdin,
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    metafile: true,
    logLevel: "error",
  });
  const bytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
  const stray = Object.keys(Object.values(metafile.outputs)[0].inputs).find((path) =>
    without?.test(path),
  );
  console.log(`${name}: ${bytes} bytes, limit ${limit}${stray ? `; must not hold ${stray}` : ""}`);
  if (bytes > limit || stray) process.exitCode = 1;
}
