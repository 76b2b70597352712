// The examples and scripts as child processes, against servers on loopback.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EvoLink } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";
import { expect, onTestFinished, test } from "vitest";
import { startAccountService } from "../support/account/server.js";
import { start, succeed } from "../support/process.js";
import { program, ROOT } from "../support/programs.js";
import { serve } from "../support/serve.js";
import { IMAGE, png, temporaryFolder } from "../support/setup.js";

async function served(handle) {
  const server = await serve(handle);
  onTestFinished(server.close);
  return server;
}

test("a batch of local photos that is killed twice ends with each item charged once and on disk", async () => {
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, "photos"));
  for (let index = 0; index < 60; index++)
    writeFileSync(join(cwd, `photos/${index}.png`), png(index));
  const sandbox = createSandbox({
    taskSeconds: 0,
    submitMs: 20,
    quirks: { stableUploadUrls: false },
  });
  const { env } = await served(sandbox.fetch);
  const args = [program("examples/batch-resume.ts"), "photos", "5"];

  for (const killAt of [15, 40]) {
    const { child, ended } = start(process.execPath, args, { cwd, env });
    // The kill comes as the service takes a request, so that task is made and its answer is never heard.
    sandbox.settings.faults = ({ route }) =>
      route === "submit" && sandbox.ledger.length >= killAt && child.kill("SIGKILL")
        ? "drop_after"
        : undefined;
    expect((await ended).signal).toBe("SIGKILL");
    expect(sandbox.ledger.length).toBeLessThan(60);
  }
  sandbox.settings.faults = undefined;
  // The same folder, typed another way, is the same purchase.
  await succeed(process.execPath, args.with(1, "./photos/"), { cwd, env });

  expect(sandbox.ledger.map(({ state }) => state)).toEqual(Array(60).fill("charged"));
  expect(
    new Set(sandbox.ledger.map(({ input }) => input.image_urls[0].split("/").at(-1))).size,
  ).toBe(60);
  expect(
    readdirSync(join(cwd, "output/shots")).filter((name) => name.endsWith(".png")),
  ).toHaveLength(60);
});

test("the film example, of at most 40 lines, buys ten steps and then the two that follow from a change", async () => {
  const cwd = temporaryFolder();
  const [first, second] = (
    await succeed(process.execPath, [program("examples/film.ts")], { cwd })
  ).split("\n\n");
  expect([
    first.match(/^.* \$[\d.]+$/gm).length,
    second.match(/^.*(?= +\$[\d.]+$)/gm).map((name) => name.trim()),
  ]).toEqual([10, ["still 3", "clip 3"]]);
  expect(second).toMatch(/film-2 is completed, for \$0\.63\d*: 5 results/);
  expect(
    readdirSync(join(cwd, "output/film")).filter((name) => name.startsWith("task")),
  ).toHaveLength(12);
  expect(
    readFileSync(join(ROOT, "examples/film.ts"), "utf8").split("\n").length,
  ).toBeLessThanOrEqual(41);
});

test("a 500 MiB result is saved with under 64 MiB of memory growth", async () => {
  const piece = new Uint8Array(2 ** 20);
  const { url } = await served((request) => {
    let left = Number(new URL(request.url).pathname.slice(1));
    return new Response(
      new ReadableStream({
        pull: (stream) => (left-- > 0 ? stream.enqueue(piece) : stream.close()),
      }),
    );
  });
  const { path, growthMib } = JSON.parse(
    await succeed(process.execPath, [
      program("test/processes/save-large.ts"),
      url,
      temporaryFolder(),
    ]),
  );
  expect(statSync(path).size).toBe(500 * 2 ** 20);
  expect(growthMib).toBeLessThan(64);
});

test.each([
  ["y\n", 1],
  ["\n", 0],
  ["", 0],
])(
  "with a key, the quickstart answered %j buys %i images, and then exits by itself",
  async (input, count) => {
    const sandbox = createSandbox({ taskSeconds: 0 });
    const { env } = await served(sandbox.fetch);
    const printed = await succeed(process.execPath, [program("examples/quickstart.ts")], {
      cwd: temporaryFolder(),
      env,
      input,
    });
    expect(printed).toMatch(/Price: \$0\.00382.*\nSpend it\?/);
    expect([sandbox.ledger.length, printed.includes("Saved")]).toEqual([count, count > 0]);
  },
);

test("without a key, the quickstart shows a price and progress, and saves an image", async () => {
  const cwd = temporaryFolder();
  expect(await succeed(process.execPath, [program("examples/quickstart.ts")], { cwd })).toMatch(
    /sandbox.*Price: .*\d+% processing.*Saved/s,
  );
  expect(readdirSync(join(cwd, "output"))).toEqual([expect.stringMatching(/\.png$/)]);
});

test("the comparison prints a table", async () => {
  expect(await succeed(process.execPath, [program("examples/compare-prices.ts")])).toMatch(
    /│ 0 .*wan2\.6-text-to-video.*\$0\.331/,
  );
});

test("the account example reads the balance and uploads a file", async () => {
  const env = { ACCOUNT_MCP_URL: (await startAccountService()).url };
  expect(
    await succeed(process.execPath, [program("examples/account-mcp.ts"), "LICENSE"], { env }),
  ).toMatch(/Balance: 100\n.*Uploaded file_1/s);
});

test("the smoke check passes on the sandbox and spends nothing", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  await new EvoLink({ apiKey: "sk-test", fetch: sandbox.fetch }).tasks.submit(IMAGE);
  const before = sandbox.requests.length;
  const { env } = await served(sandbox.fetch);
  expect(await succeed(process.execPath, [program("scripts/smoke.ts")], { env })).not.toContain(
    "DIFFERS",
  );
  const routes = new Set(sandbox.requests.slice(before).map(({ route }) => route));
  expect([...routes].sort()).toEqual([
    "account_rules",
    "catalog",
    "credits",
    "files",
    "health",
    "list",
    "models",
    "rules",
    "task",
    "tasks",
  ]);
});

test("the smoke check says what differs", async () => {
  const sandbox = createSandbox({ quirks: { accountPrices: false } });
  const { env } = await served((request) =>
    request.url.endsWith("/credits")
      ? Response.json({ data: { user: { remaining_credits: "5" } } })
      : sandbox.fetch(request),
  );
  const { code, stdout } = await start(process.execPath, [program("scripts/smoke.ts")], { env })
    .ended;
  expect([code, stdout.match(/DIFFERS.*/g)]).toEqual([
    1,
    [expect.stringContaining("data.user.remaining_credits"), expect.stringContaining("own rates")],
  ]);
});
