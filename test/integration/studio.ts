// Runs examples/studio, and a browser to visit it with.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect } from "vitest";
import { start, succeed } from "../support/process.js";
import { ROOT } from "../support/programs.js";

export const STUDIO = join(ROOT, "examples/studio");

export const buildPage = (cwd = STUDIO) =>
  succeed(join(cwd, "node_modules/.bin/vite"), ["build", "web"], { cwd });

export async function startStudio(env, cwd = STUDIO) {
  const { child, printed, ended } = start(process.execPath, ["--import", "tsx", "server/main.ts"], {
    cwd,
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

export const PATIENCE = { timeout: 40_000 };
export const [DESKTOP, PHONE] = [
  { width: 1280, height: 800 },
  { width: 360, height: 740 },
];

/** Signs in by keyboard. */
export async function signIn(page, name) {
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
  await page.getByLabel("Balance").waitFor();
  return page;
}

export async function openTab(context, url) {
  context.setDefaultTimeout(PATIENCE.timeout);
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export const button = (page) => page.getByRole("button", { name: /^Make .*credit/ });
export const cards = (page, state) => page.locator(state ? `.card[data-state=${state}]` : ".card");
export const tab = (page, name) => page.locator(".tabs").getByText(name).click();

export async function make(page, prompt) {
  await page.locator("textarea").fill(prompt);
  await button(page).click();
}

export const expectBalance = (page, credits) =>
  expect
    .poll(() => page.getByLabel("Balance").textContent(), PATIENCE)
    .toBe(`${credits.toLocaleString("en")} credits`);
