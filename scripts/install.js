// Installs the dependencies of the given folders (default: this one) if they are missing or older than the lockfile.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const folders = process.argv.slice(2);

for (const cwd of folders.length > 0 ? folders : ["."]) {
  if (modified(join(cwd, "node_modules/.package-lock.json")) >= modified(join(cwd, "package-lock.json"))) continue;
  // The root's only script is the build, which neither the examples nor the tests need.
  const scripts = cwd === "." ? "--ignore-scripts" : "";
  execSync(`npm ci --include=dev --no-audit --no-fund ${scripts}`, { cwd, stdio: "inherit" });
}
