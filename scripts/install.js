// Installs the dependencies of the given folders (default: this one), unless they are there.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const folders = process.argv.slice(2);

for (const cwd of folders.length > 0 ? folders : ["."]) {
  if (existsSync(join(cwd, "node_modules/.bin/esbuild"))) continue;
  // The root's only script is the build, which neither the examples nor the tests need.
  const scripts = cwd === "." ? "--ignore-scripts" : "";
  execSync(`npm ci --include=dev --no-audit --no-fund ${scripts}`, { cwd, stdio: "inherit" });
}
