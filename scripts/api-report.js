// Writes a report of each entry's public API from the build. With --check, fails instead if one differs or
// has a symbol without a doc comment.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).flatMap(
  (target) => /^\.\/dist\/(.*)\.js$/.exec(target.default)?.[1] ?? [],
);
const silent = { default: { logLevel: "none" } };

for (const entry of entries) {
  const configObject = {
    projectFolder: resolve("."),
    mainEntryPointFilePath: `dist/${entry}.d.ts`,
    compiler: {
      overrideTsconfig: { compilerOptions: { module: "nodenext", types: [], skipLibCheck: true } },
    },
    apiReport: {
      enabled: true,
      reportFileName: entry,
      reportFolder: ".ci/api",
      reportTempFolder: "node_modules/.cache/api",
      includeForgottenExports: entry === "index" || entry === "account-mcp",
    },
    messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    newlineKind: "lf",
  };
  const config = ExtractorConfig.prepare({
    configObject,
    packageJsonFullPath: resolve("package.json"),
  });
  const messageCallback = (message) => Object.assign(message, { handled: true });
  const isCheck = process.argv.includes("--check");
  const { apiReportChanged } = Extractor.invoke(config, { localBuild: !isCheck, messageCallback });
  if (isCheck && apiReportChanged) {
    console.error(
      `The public API of ${entry} differs from its report. Run \`npm run api\`, and review the change.`,
    );
    process.exitCode = 1;
  }
  if (readFileSync(`.ci/api/${entry}.api.md`, "utf8").includes("(undocumented)")) {
    console.error(`.ci/api/${entry}.api.md marks a symbol as undocumented.`);
    process.exitCode = 1;
  }
}
