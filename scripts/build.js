// Builds dist/: the ES modules and their types, a CommonJS copy of both, and the binary.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { build as tsup } from "tsup";
import { plugins } from "./build-plugins.js";

const { dependencies, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const sourceOf = (name) =>
  ({ index: "src/index.ts", pricing: "src/pricing/engine/index.ts" })[name] ??
  `src/${name}/index.ts`;
const names = Object.values(exports).flatMap(
  (target) => /([\w-]+)\.js$/.exec(target.default)?.[1] ?? [],
);
const entry = Object.fromEntries(names.map((name) => [name, sourceOf(name)]));

/** The CommonJS build cannot require these, so it holds them. */
const ESM_ONLY = ["image-meta", "p-limit"];

/** Held by both builds. Node would otherwise load a hundred files, and every locale of zod, at each start. */
const INLINED = ["@noble/hashes", "decimal.js", "ky", "zod"];

await tsup({
  config: false,
  // The evaluator is an entry only to get a chunk of its own, which a bundler can take by itself.
  entry: { ...entry, evaluator: "src/pricing/engine/expression.ts" },
  format: "esm",
  target: "es2022",
  platform: "neutral",
  external: [/^node:/],
  noExternal: INLINED.map((name) => new RegExp(`^${name}(/|$)`)),
  removeNodeProtocol: false,
  dts: !process.argv.includes("--no-types") && { entry, compilerOptions: { stripInternal: true } },
  esbuildPlugins: plugins,
  // A use of zod that smallZod has missed must fail the build.
  esbuildOptions: (options) => {
    options.logOverride = { "import-is-undefined": "error" };
  },
  sourcemap: true,
  clean: true,
  // npm prints a package's file name, or its JSON, on the same stream.
  silent: true,
});

const built = readdirSync("dist");
const common = {
  bundle: true,
  platform: "node",
  target: "node20",
  sourcemap: true,
  sourcesContent: false,
  metafile: true,
  logLevel: "error",
};
const commonJs = await build({
  ...common,
  entryPoints: built.filter((name) => name.endsWith(".js")).map((name) => `dist/${name}`),
  external: Object.keys(dependencies).filter((name) => !ESM_ONLY.includes(name)),
  plugins: [
    {
      name: "keep-chunks",
      setup: (plugin) =>
        plugin.onResolve({ filter: /^\.\// }, ({ path, importer }) =>
          importer && !importer.includes("node_modules/", process.cwd().length)
            ? { path, external: true }
            : undefined,
        ),
    },
  ],
  format: "cjs",
  supported: { "dynamic-import": false },
  outdir: "dist/cjs",
});
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs", "sideEffects": false }\n');
for (const name of built.filter((file) => file.endsWith(".d.ts")))
  cpSync(`dist/${name}`, `dist/cjs/${name}`);

const binary = await build({
  ...common,
  entryPoints: { cli: "src/cli/main.ts" },
  external: ["evolink-sdk", ...Object.keys(dependencies)],
  // Without this, the repository's paths would point the package's name at the source.
  tsconfigRaw: {},
  banner: {
    js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
  },
  format: "esm",
  minify: true,
  outdir: "dist",
});

const inputs = [commonJs, binary].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const folders = new Set(
  inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
for (const name of INLINED) folders.add(`node_modules/${name}`);
const notices = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  return `## ${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});
writeFileSync(
  "dist/THIRD-PARTY-LICENSES.md",
  `# Licences of the packages in this build\n\n${notices.join("\n")}`,
);
