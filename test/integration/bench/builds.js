// The two builds that are measured: this checkout, and the last release, which is built from git.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const RELEASE = "8cfdd9c";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const BUILDS = { now: here("../../.."), [RELEASE]: here(`../.work/${RELEASE}`) };

export function buildRelease() {
  const cwd = BUILDS[RELEASE];
  if (existsSync(`${cwd}/dist/THIRD-PARTY-LICENSES.md`)) return;
  mkdirSync(cwd, { recursive: true });
  const archive = execSync(`git archive ${RELEASE}`, { cwd: BUILDS.now, maxBuffer: 1e9 });
  execSync("tar -x", { cwd, input: archive });
  execSync("npm ci --no-audit --no-fund", { cwd });
}
