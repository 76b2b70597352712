// Installs the dependencies of the given folders (default: this one), unless they are there.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const folders = process.argv.slice(2);

for (const cwd of folders.length > 0 ? folders : ["."]) {
  if (existsSync(join(cwd, "node_modules/.bin/esbuild"))) continue;
  // Only the runtimes of the integration tests need theirs. Elsewhere the one script is the SDK's build.
  const scripts = cwd === "test/integration" ? "" : "--ignore-scripts";
  execSync(`npm ci --include=dev --no-audit --no-fund ${scripts}`, { cwd, stdio: "inherit" });
}
