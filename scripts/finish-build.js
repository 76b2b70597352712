// After tsup: marks dist/cjs as CommonJS, gives it the types, and lists the licences of what is bundled.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

writeFileSync("dist/cjs/package.json", '{ "type": "commonjs", "sideEffects": false }\n');
for (const name of readdirSync("dist").filter((file) => file.endsWith(".d.ts")))
  cpSync(`dist/${name}`, `dist/cjs/${name}`);

const metafiles = ["dist/metafile-esm.json", "dist/cjs/metafile-cjs.json"];
const inputs = metafiles.flatMap((path) => Object.keys(readJson(path).inputs));
for (const path of metafiles) rmSync(path);

const folders = new Set(
  inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...folders].sort().map((folder) => {
  const { name, version } = readJson(`${folder}/package.json`);
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  return `## ${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});
writeFileSync(
  "dist/THIRD-PARTY-LICENSES.md",
  `# Licences of the packages in this build\n\n${notices.join("\n")}`,
);
