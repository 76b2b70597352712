// examples/studio in Chromium. Each test is a user of its own, and checks what the service was paid for.
import { get } from "node:http";
import { createSandbox } from "evolink-sdk/testing";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../support/serve.js";
import { temporaryFolder } from "../support/setup.js";
import { startPostgres } from "./postgres.js";
import { buildPage, launchBrowser, startStudio } from "./studio.js";

const [WELCOME, PRICE] = [150, 6];
const PATIENCE = { timeout: 40_000 };

const sandbox = createSandbox({
  taskSeconds: ({ input }) => (input.prompt?.includes("slow") ? 6 : 1),
  outcome: ({ input }) => (input.prompt?.includes("fail") ? "content_failure" : undefined),
});
const service = await serve(sandbox.fetch);
const database = await startPostgres();
const data = `${import.meta.dirname}/.work/consumer/studio-data`;
const env = { ...service.env, DATABASE_URL: database.url, STUDIO_DATA: data };
await buildPage();
let studio = await startStudio(env);
const browser = await launchBrowser();
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(async () => {
  await Promise.all([browser.close(), studio.kill()]);
  service.close();
  database.stop();
});

/** Signs in by keyboard. */
async function visit(name, { url = studio.url, ...options } = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(PATIENCE.timeout);
  const page = await context.newPage();
  await page.goto(url);
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
  await page.getByLabel("Balance").waitFor();
  return page;
}

const button = (page) => page.getByRole("button", { name: /^Make .*credit/ });
const cards = (page, state) => page.locator(state ? `.card[data-state=${state}]` : ".card");
const tasksFor = (prompt) => sandbox.ledger.filter(({ input }) => input.prompt === prompt);

async function make(page, prompt) {
  await page.locator("textarea").fill(prompt);
  await button(page).click();
}

const expectBalance = (page, credits) =>
  expect.poll(() => page.getByLabel("Balance").textContent(), PATIENCE).toBe(`${credits} credits`);

async function expectBoughtOnce(page, prompt, price = PRICE) {
  await cards(page, "completed").waitFor();
  await expectBalance(page, WELCOME - price);
  expect(await cards(page).count()).toBe(1);
  expect(tasksFor(prompt)).toHaveLength(1);
}

test("a double click", async () => {
  const page = await visit("double");
  await page.locator("textarea").fill("double");
  await button(page).dblclick({ delay: 80 });
  await expectBoughtOnce(page, "double");
});

test("a lost answer, a reload, and the same purchase again", async () => {
  const page = await visit("lost");
  await page.route("**/start", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await make(page, "lost");
  await page.getByText("you will not pay twice").waitFor();
  await page.reload();
  await Promise.all([page.waitForResponse("**/start"), make(page, "lost")]);
  await expectBoughtOnce(page, "lost");
});

test("a reload in mid-generation", async () => {
  const page = await visit("reload");
  await make(page, "slow reload");
  await page.getByRole("progressbar").waitFor();
  await page.reload();
  await expectBoughtOnce(page, "slow reload");
});

test("two tabs", async () => {
  const page = await visit("tabs");
  await make(page, "slow tabs");
  await cards(page).waitFor();
  const other = await page.context().newPage();
  await other.goto(studio.url);
  await Promise.all([page, other].map((tab) => expectBoughtOnce(tab, "slow tabs")));
});

test("a server that is killed as it sends, and restarted", async () => {
  const page = await visit("killed");
  sandbox.inject("submit", "stall_after");
  await make(page, "killed");
  await vi.waitUntil(() => tasksFor("killed").length > 0, PATIENCE);
  await studio.kill();
  await page.getByText("you will not pay twice").waitFor();
  studio = await startStudio({ ...env, PORT: studio.port });
  await button(page).click();
  await expectBoughtOnce(page, "killed");
});

test("a failed task and its refund", async () => {
  const page = await visit("refund");
  await make(page, "fail");
  await cards(page, "failed").getByText(`${PRICE} credits returned`).waitFor();
  await page.getByLabel("Activity").getByText(`${PRICE} credits refunded`).waitFor();
  await expectBalance(page, WELCOME);
  expect(tasksFor("fail")).toMatchObject([{ state: "refunded" }]);
});

test("a prompt with HTML stays text, and a second user sees nothing of the first", async () => {
  const prompt = '<img src=x onerror="document.title=1"><b>bold</b>';
  const page = await visit("first");
  const [answer] = await Promise.all([page.waitForResponse("**/start"), make(page, prompt)]);
  await expectBoughtOnce(page, prompt);
  expect(await page.locator(".prompt").innerText()).toBe(prompt);
  expect([await page.title(), await page.locator("b").count()]).toEqual(["Studio", 0]);

  const second = await visit("second");
  await second.getByText("Nothing here yet").waitFor();
  await expectBalance(second, WELCOME);
  const read = (tab, id) =>
    tab.evaluate(
      async (id) =>
        (await fetch(`/api/media/job?id=${id}`, { headers: { "x-evolink-client": "1" } })).status,
      id,
    );
  const { id } = await answer.json();
  expect([await read(page, id), await read(second, id)]).toEqual([200, 404]);
});

test("a page on another loopback origin cannot spend", async () => {
  const page = await visit("victim");
  const other = await serve(
    () => new Response("<p>Another site", { headers: { "content-type": "text/html" } }),
  );
  onTestFinished(other.close);
  const tryToSpend = async (origin) => {
    const body = JSON.stringify({ id: "forged", offer: "picture", input: { prompt: "forged" } });
    const post = (path, init) =>
      fetch(origin + path, { method: "POST", credentials: "include", body, ...init }).catch(
        () => {},
      );
    await post("/api/account/top-up", { mode: "no-cors" });
    for (const mode of ["no-cors", "cors"])
      await post("/api/media/start", {
        mode,
        headers: { "x-evolink-client": "1", "content-type": "application/json" },
      });
  };
  await page.goto(other.url);
  await page.evaluate(tryToSpend, studio.url);
  await page.goto(studio.url);
  await page.getByText("Nothing here yet").waitFor();
  await expectBalance(page, WELCOME);
  expect(tasksFor("forged")).toEqual([]);
  // The same requests do buy from the studio's own page.
  await page.evaluate(tryToSpend, studio.url);
  expect(tasksFor("forged")).toHaveLength(1);
});

test("the stub sign-in serves only loopback", async () => {
  const status = (headers) =>
    new Promise((resolve) =>
      get(studio.url, { headers }, (answer) => resolve(answer.resume().statusCode)),
    );
  const tries = [{}, { host: "studio.example.com" }, { "x-forwarded-for": "203.0.113.9" }];
  expect(await Promise.all(tries.map(status))).toEqual([200, 403, 403]);
});

test("a price that rises between showing and buying", async () => {
  const page = await visit("rise");
  await Promise.all([
    page.waitForResponse((answer) => answer.request().postData()?.includes('"rise"')),
    page.locator("textarea").fill("rise"),
  ]);
  await button(page).getByText(`${PRICE} credits`).waitFor();
  // A new process has no price in its cache.
  sandbox.settings.priceFactor = 2;
  await studio.kill();
  studio = await startStudio({ ...env, PORT: studio.port });
  await button(page).click();
  await page.getByText("The price has risen").waitFor();
  expect(tasksFor("rise")).toEqual([]);
  await button(page)
    .getByText(`${2 * PRICE} credits`)
    .click();
  await expectBoughtOnce(page, "rise", 2 * PRICE);
});

test("with no key and no database, on a phone: animate a picture, outlast a kill, run out, and drop a file", async () => {
  const local = { STUDIO_DATA: temporaryFolder() };
  let own = await startStudio(local);
  onTestFinished(() => own.kill());
  const page = await visit("phone", { url: own.url, viewport: { width: 360, height: 740 } });
  await page.getByText("Try an example").click();
  await button(page).click();
  await page.getByText("Animate this picture").click();
  await page.getByRole("button", { name: /Make video.*118 credits/ }).click();
  await page.getByRole("progressbar").waitFor();
  await own.kill();
  own = await startStudio({ ...local, PORT: own.port });
  await page.reload();
  await page.waitForFunction(() => document.querySelector("video")?.readyState >= 2);
  await expectBalance(page, WELCOME - PRICE - 118);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  await page.getByRole("radio", { name: "Picture" }).press("ArrowRight");
  const dataTransfer = await page.evaluateHandle(async () => {
    const picture = await (await fetch(document.querySelector(".card img").src)).blob();
    const transfer = new DataTransfer();
    transfer.items.add(new File([picture], "mine.png"));
    return transfer;
  });
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
  await page.locator(".drop img").waitFor();
  await page.getByText("Top up to go on").click();
  await button(page).click();
  await expectBalance(page, WELCOME + 200 - PRICE - 2 * 118);
});
