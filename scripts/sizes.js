// Prints what each part adds to a bundle, minified and gzipped, and fails if one has outgrown its limit.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const LIBRARIES = /ZodType|DecimalError/;
const PARTS = [
  { names: "*", from: "index", limit: 130_000 },
  { names: "{ evaluateExpression }", from: "pricing", limit: 8000, without: LIBRARIES },
  { names: "*", from: "browser", limit: 3000, without: LIBRARIES },
  { names: "{ scheduleBatch }", from: "batch", limit: 2000, without: LIBRARIES },
];

for (const { names, from, limit, without } of PARTS) {
  const stdin = { contents: `export ${names} from "./dist/${from}.js"`, resolveDir: "." };
  const [bundle] = buildSync({
    stdin,
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    logLevel: "error",
  }).outputFiles;
  const bytes = gzipSync(bundle.contents, { level: 9 }).length;
  const stray = without?.exec(bundle.text);
  console.log(
    `${names} from ${from}: ${bytes} bytes, limit ${limit}${stray ? `; must not hold ${stray}` : ""}`,
  );
  if (bytes > limit || stray) process.exitCode = 1;
}
