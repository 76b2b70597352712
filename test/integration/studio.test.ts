// examples/studio in Chromium. Each test is a user of its own, and checks what the service was paid for.
import { get } from "node:http";
import { createSandbox } from "evolink-sdk/testing";
import pg from "pg";
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { picture } from "../support/media.js";
import { serve } from "../support/serve.js";
import { HOUR, pause } from "../support/setup.js";
import { startPostgres } from "./postgres.js";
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
  signIn,
  startStudio,
  tab,
} from "./studio.js";

const [WELCOME, PRICE] = [600, 6];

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

const visit = async (name, viewport = DESKTOP, url = studio.url) =>
  signIn(await openTab(await browser.newContext({ viewport }), url), name);
const tasksFor = (prompt) => sandbox.ledger.filter(({ input }) => input.prompt === prompt);

async function restart() {
  await studio.kill();
  studio = await startStudio({ ...env, PORT: studio.port });
}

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

test.each(["after a reload", "in a second tab"])(
  "a lost answer, and the same purchase again %s",
  async (name) => {
    const page = await visit(name);
    await page.route("**/start", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await make(page, name);
    await page.getByText("you will not pay twice").waitFor();
    const next = name.includes("tab")
      ? await openTab(page.context(), studio.url)
      : (await page.reload()) && page;
    await Promise.all([next.waitForResponse("**/start"), make(next, name)]);
    await expectBoughtOnce(next, name);
  },
);

test("a reload in mid-generation", async () => {
  const page = await visit("reload");
  await make(page, "slow reload");
  await page.getByRole("progressbar").waitFor();
  await page.reload();
  await expectBoughtOnce(page, "slow reload");
});

test("another tab catches up, also after the server has restarted", async () => {
  const page = await visit("tabs");
  const other = await openTab(page.context(), studio.url);
  await other.getByText("Nothing here yet").waitFor();
  await studio.kill();
  await other.getByText("The server is not answering").waitFor();
  await restart();
  await make(page, "slow tabs");
  await Promise.all([page, other].map((one) => expectBoughtOnce(one, "slow tabs")));
  expect(await other.locator(".banner").count()).toBe(0);
});

test("a tab that was left open while somebody else signed in buys nothing, and shows who that is", async () => {
  const page = await visit("before");
  await page.locator("textarea").fill("left open");
  await button(page).waitFor();
  await page.route("**/api/account", (route) => route.abort());
  const other = await openTab(page.context(), studio.url);
  await other.getByText("Sign out").click();
  await signIn(other, "after");
  // By now its gallery has asked in the new user's name.
  await page.waitForResponse("**/jobs");
  const [answer] = await Promise.all([page.waitForResponse("**/start"), button(page).click()]);
  await page.unroute("**/api/account");
  await page.getByLabel("Signed in as").getByText("after").waitFor();
  expect([answer.status(), tasksFor("left open")]).toEqual([401, []]);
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

describe.each([
  ["desktop", DESKTOP],
  ["phone", PHONE],
])("on a %s", (device, viewport) => {
  test("a purchase shows in view, and its result is private, has a name, and can be deleted", async () => {
    const prompt = `A cup, "on" a ${device}!`;
    const page = await visit(`${device} user`, viewport);
    await make(page, prompt);
    const top = async () => (await cards(page).boundingBox()).y;
    await expect.poll(top, PATIENCE).toBeLessThan(viewport.height - 200);
    await expectBoughtOnce(page, prompt);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);

    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Save").click(),
    ]);
    expect([download.suggestedFilename(), await download.failure()]).toEqual([
      `A-cup-on-a-${device}.png`,
      null,
    ]);
    const statusAs = async (user) =>
      (
        await fetch(download.url(), {
          headers: user ? { cookie: `studio_user=${encodeURIComponent(user)}` } : {},
        })
      ).status;
    expect([await statusAs(`${device} user`), await statusAs("other"), await statusAs()]).toEqual([
      200, 404, 401,
    ]);

    await page.getByText("Remove").click();
    await page.getByText("Keep it").click();
    expect(await statusAs(`${device} user`)).toBe(200);
    await page.getByText("Remove").click();
    await page.getByRole("button", { name: "Delete" }).click();
    await page.getByText("Nothing here yet").waitFor();
    expect(await statusAs(`${device} user`)).toBe(404);
    await expectBalance(page, WELCOME - PRICE);
  });

  test("a prompt of spaces and a wrong file are refused in words, and drafts outlast the tabs", async () => {
    const page = await visit(`${device} forms`, viewport);
    const before = sandbox.ledger.length;
    await make(page, "   ");
    await page.getByText("Write a prompt first.").waitFor();
    await page.locator("textarea").fill("a draft");
    await tab(page, "Video");
    const whole = Buffer.from(await picture(512, 512).arrayBuffer());
    for (const [name, buffer, words] of [
      ["notes.txt", Buffer.from("hello"), "Must be a JPEG or PNG picture."],
      ["cut.png", whole.subarray(0, 45), "Is cut short or damaged. Choose a JPEG or PNG picture"],
      [
        "moving.gif",
        Buffer.from("GIF89a\0\x02\0\x02\0\0\0;", "latin1"),
        "Must be a JPEG or PNG picture.",
      ],
    ]) {
      await page.getByLabel("First frame").setInputFiles({ name, buffer, mimeType: "image/png" });
      await page.getByText(words).waitFor();
      expect(await page.getByRole("button", { name: "Make video" }).isDisabled()).toBe(true);
    }
    await page
      .getByLabel("First frame")
      .setInputFiles({ name: "whole.png", buffer: whole, mimeType: "image/png" });
    await button(page).waitFor();
    await tab(page, "Picture");
    expect([
      await page.getByLabel("What should it show?").inputValue(),
      sandbox.ledger.length,
    ]).toEqual(["a draft", before]);
  });
});

test("while the service hangs, the page says that it is waiting", async () => {
  const page = await visit("hang");
  sandbox.inject("submit", "stall_before");
  await make(page, "hang");
  await page.getByText("Waiting for the service").waitFor({ timeout: 10_000 });
});

test("the daily limit is told with its end, and what is topped up can be spent", async () => {
  const page = await visit("limit");
  const client = new pg.Client(database.url);
  await client.connect();
  await client
    .query("UPDATE accounts SET credits = 5000 WHERE id = 'limit'")
    .finally(() => client.end());
  await page.getByText("Today's limit is 1,000 credits, with 1,000 left.").waitFor();
  await tab(page, "Film");
  for (const _shot of [3, 4]) await page.getByText("Add a shot").click();
  for (const field of await page.locator("textarea").all()) await field.fill("limit");
  await button(page).getByText("507 credits").click();
  await page
    .getByText(/Today's limit is 1,000 credits, and 493 are left of it. It starts afresh \w+/)
    .waitFor();
  expect(await button(page).isDisabled()).toBe(true);
  await page.getByRole("button", { name: "Top up" }).click();
  await page.getByLabel("Shot 1").fill("past the limit");
  await button(page).click();
  await expectBalance(page, 5200 - 2 * 507);
  // Their steps would meet the faults that later tests inject.
  await cards(page, "completed").nth(1).waitFor({ timeout: 90_000 });
});

test("credits from the sandbox are not there when the same database is used with a key", async () => {
  const trial = await startStudio({ DATABASE_URL: database.url, STUDIO_DATA: data });
  onTestFinished(trial.kill);
  const page = await visit("trial", DESKTOP, trial.url);
  await page.getByRole("button", { name: "Top up" }).click();
  await make(page, "trial");
  await expectBalance(page, WELCOME + 200 - PRICE);
  const live = await visit("trial");
  await live.getByText("Nothing here yet").waitFor();
  await expectBalance(live, WELCOME);
  expect(tasksFor("trial")).toEqual([]);
});

test("the owner sees the spend, finds a job, and settles one that needs review", async () => {
  const page = await visit("in doubt");
  sandbox.quirks.ignoresKeys = true;
  onTestFinished(() => Object.assign(sandbox.quirks, { ignoresKeys: false }));
  sandbox.inject("submit", "drop_after", "drop_after");
  await tab(page, "Speech");
  await page.getByLabel("What should it say?").fill("in doubt");
  await button(page).click();
  await vi.waitUntil(() => tasksFor("in doubt").length === 2, PATIENCE);
  const asked = await page.evaluate(
    async () => (await fetch("/api/owner/overview", { headers: { "x-studio": "1" } })).status,
  );
  expect(asked).toBe(403);

  const owner = await visit("owner");
  const candidates = owner.getByLabel("Needs review").locator(".candidate");
  await candidates.nth(1).waitFor({ timeout: 90_000 });
  await owner.getByLabel("Alerts").getByText("needs_review").first().waitFor();
  const [{ task_id }] = tasksFor("in doubt");
  await candidates.filter({ hasText: task_id }).getByText("This is its task").click();
  await owner.getByText("No job needs you.").waitFor();
  await cards(page, "completed").waitFor();
  await owner.getByRole("searchbox").fill(` ${task_id} `);
  await owner.getByLabel("Search").getByText("in doubt's speech").waitFor();
  for (const [by, words] of [
    ["user", "in doubt"],
    ["model", "qwen-audio-3.1-tts-flash"],
    ["day", /^\d{4}-\d\d-\d\d$/],
  ])
    await owner.getByLabel(`Spend by ${by}`).getByText(words).first().waitFor();
});

test("a picture that is days old can be animated", async () => {
  const page = await visit("old");
  await make(page, "old");
  await expectBoughtOnce(page, "old");
  await pause(3000);
  sandbox.advance(48 * HOUR);
  const ahead = `const { now } = Date; Date.now = () => now() + ${48 * HOUR};`;
  env.NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(ahead)}`;
  await restart();
  await page.getByText("Animate").click();
  await make(page, "old in motion");
  await cards(page, "completed").nth(1).waitFor();
  expect(tasksFor("old in motion")[0].input.image_start).not.toContain("/results/");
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
  await restart();
  await button(page).click();
  await page.getByText("The price has risen").waitFor();
  expect(tasksFor("rise")).toEqual([]);
  await button(page)
    .getByText(`${2 * PRICE} credits`)
    .click();
  await expectBoughtOnce(page, "rise", 2 * PRICE);
});
