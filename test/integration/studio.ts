// Runs examples/studio, and a browser to visit it with.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { start, succeed } from "../support/process.js";
import { ROOT } from "../support/programs.js";

export const STUDIO = join(ROOT, "examples/studio");

export const buildPage = () =>
  succeed(join(STUDIO, "node_modules/.bin/vite"), ["build", "web"], { cwd: STUDIO });

export async function startStudio(env) {
  const { child, printed, ended } = start(process.execPath, ["--import", "tsx", "server/main.ts"], {
    cwd: STUDIO,
    env: { PORT: "0", DATABASE_URL: "", ...env },
  });
  const url = await printed(/http:\/\/127\.0\.0\.1:\d+/);
  const kill = () => {
    child.kill("SIGKILL");
    return ended;
  };
  return { url, port: new URL(url).port, kill };
}

/** Set CHROMIUM to the browser's path if it is not on the PATH. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath:
      process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  });
