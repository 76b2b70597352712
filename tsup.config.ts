import { defineConfig } from "tsup";

const ENTRIES = ["pricing", "batch", "tools", "account-mcp", "testing", "node"];

export default defineConfig({
  entry: { index: "src/index.ts", ...Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}/index.ts`])) },
  format: "esm",
  target: "es2022",
  platform: "neutral",
  external: [/^node:/],
  removeNodeProtocol: false,
  dts: { compilerOptions: { stripInternal: true } },
  sourcemap: true,
  clean: true,
  // npm prints a package's file name, or its JSON, on the same stream.
  silent: true,
});
