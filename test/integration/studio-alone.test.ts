// examples/studio as a newcomer has it: copied out of the repository, with no key and no database.
import { cpSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { install, TARBALL } from "./consumer.js";
import {
  buildPage,
  button,
  cards,
  DESKTOP,
  expectBalance,
  launchBrowser,
  make,
  openTab,
  PATIENCE,
  PHONE,
  STUDIO,
  signIn,
  startStudio,
  tab,
} from "./studio.js";

const copy = await mkdtemp(join(tmpdir(), "studio-"));
cpSync(STUDIO, copy, {
  recursive: true,
  filter: (path) => !/(node_modules|dist|\.evolink)$/.test(path),
});
await install(copy, "--ignore-scripts", TARBALL);
await buildPage(copy);
let studio = await startStudio({}, copy);
const browser = await launchBrowser();
afterAll(async () => {
  await Promise.all([browser.close(), studio.kill()]);
  await rm(copy, { recursive: true });
});

const visit = async (name, viewport) =>
  signIn(await openTab(await browser.newContext({ viewport }), studio.url), name);

test("on a phone: an upright picture, ten seconds of it across a kill, a dropped file, and running out", async () => {
  const page = await visit("phone", PHONE);
  await page.getByText("Try an example").click();
  await page.getByLabel("Shape").selectOption("9:16");
  await button(page).click();
  const image = page.locator(".card img");
  await expect
    .poll(() => image.evaluate((one) => one.naturalHeight > one.naturalWidth), PATIENCE)
    .toBe(true);
  expect(await image.evaluate((one) => getComputedStyle(one).objectFit)).toBe("contain");

  await page.getByText("Animate").click();
  await page.getByLabel("Seconds").fill("10");
  await make(page, "The sun rises");
  await page.getByRole("progressbar").waitFor();
  await studio.kill();
  studio = await startStudio({ PORT: studio.port }, copy);
  await page.reload();
  await page.waitForFunction(() => document.querySelector("video")?.readyState >= 2);
  const seek = (video) =>
    new Promise((resolve) => {
      video.onseeked = () => resolve([Math.round(video.duration), video.currentTime]);
      video.currentTime = 8;
    });
  expect(await page.locator("video").evaluate(seek)).toEqual([10, 8]);
  await expectBalance(page, 600 - 6 - 118);

  await page.getByRole("radio", { name: "Picture" }).press("ArrowRight");
  const dataTransfer = await page.evaluateHandle(async () => {
    const picture = await (await fetch(document.querySelector(".card img").src)).blob();
    const transfer = new DataTransfer();
    transfer.items.add(new File([picture], "mine.png"));
    return transfer;
  });
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
  await page.locator(".drop img").waitFor();
  await make(page, "dropped");
  await expectBalance(page, 600 - 6 - 2 * 118);
  await tab(page, "Film");
  await page.getByText("Add a shot").click();
  await page.getByText("Top up to go on").click();
  await expect.poll(() => button(page).isEnabled(), PATIENCE).toBe(true);
});

test.each([
  ["desktop", DESKTOP],
  ["phone", PHONE],
])(
  "on a %s: a film has one price, shows its steps, plays in order, and a shot is redone",
  async (device, viewport) => {
    const page = await visit(`${device} film`, viewport);
    await tab(page, "Film");
    for (const [change, price] of [
      ["Add a shot", 381],
      ["Drop the last", 254],
    ]) {
      await page.getByText(change).click();
      await button(page).getByText(`${price} credits`).waitFor();
    }
    await page.getByLabel("Who is it about?").fill("A paper fox");
    await page.getByLabel("Shot 1").fill("It wakes in the forest");
    await button(page).click();
    await page.getByText("Say what happens in this shot.").waitFor();
    await page.getByLabel("Shot 2").fill("It rests at dusk");
    await button(page).click();
    for (const words of [
      "Shot 2: the clip waits",
      "The character is ready",
      "Shot 1: the clip is being made",
    ])
      await page.getByLabel("Steps").getByText(words).waitFor();
    await cards(page, "completed").waitFor();
    await expectBalance(page, 600 - 254);

    const video = cards(page).first().locator("video");
    await video.evaluate((one) => one.play());
    await page.locator("[aria-current=true]").getByText("2. It rests at dusk").waitFor();
    await expect.poll(() => video.evaluate((one) => one.currentTime), PATIENCE).toBeGreaterThan(0);
    await page.getByText("2. It rests at dusk").click();
    await page.getByRole("button", { name: /Redo this shot.*127 credits/ }).click();
    await page.getByLabel("Steps").getByText("Shot 1: the clip is ready").waitFor();
    await cards(page, "completed").nth(1).waitFor();
    await expectBalance(page, 600 - 254 - 127);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
    await page.context().close();
  },
);
