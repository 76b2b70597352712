// Finding, finishing and limiting what the CLI has bought.
import { cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { createSandbox } from "evolink-sdk/testing";
import { expect, test, vi } from "vitest";
import { inFolder } from "../support/cli.js";
import { ROOT } from "../support/programs.js";
import { png, temporaryFolder } from "../support/setup.js";

const CUP = "generate z-image-turbo -p cup --max-cost 1";
const untilBought = ({ ledger }, count) => vi.waitUntil(() => ledger.length === count, 30_000);

test("the same line resumes after Ctrl-C, and buys anew beside a live run, or after a finished one", async () => {
  const sandbox = createSandbox({ taskSeconds: 600 });
  const { launch, run } = await inFolder(sandbox);
  const first = launch(CUP);
  await untilBought(sandbox, 1);
  expect(await run(`${CUP} --no-wait`)).toMatchObject({
    exit: 0,
    task_id: sandbox.ledger[1].task_id,
    files: [],
  });
  first.child.kill("SIGINT");
  await first.ended;
  sandbox.advance(600_000);
  sandbox.settings.taskSeconds = 0;
  expect(await run(CUP)).toMatchObject({
    task: { id: sandbox.ledger[0].task_id },
    stderr: expect.stringContaining("Resuming"),
  });
  expect(sandbox.ledger).toHaveLength(2);
  await run(CUP);
  expect(sandbox.ledger).toHaveLength(3);
});

test("resume collects into the same folder, though the source picture has gone", async () => {
  const sandbox = createSandbox({ taskSeconds: 600 });
  const { cwd, write, run } = await inFolder(sandbox);
  write("cup.png", png());
  write("rows.csv", "prompt,image_start\npours,cup.png\n");
  const flags = "--max-cost 1 --no-wait -o clips";
  await run(`generate kling-v3-image-to-video -p a -s image_start=cup.png --id one ${flags}`);
  await run(`batch kling-v3-image-to-video rows.csv --id many ${flags}`);
  rmSync(join(cwd, "cup.png"));
  sandbox.advance(600_000);
  expect([await run("resume one"), await run("resume many")]).toMatchObject([
    { exit: 0 },
    { exit: 0 },
  ]);
  expect(readdirSync(join(cwd, "clips")).filter((name) => name.endsWith(".mp4"))).toHaveLength(2);
  expect(sandbox.ledger).toHaveLength(2);
});

test("-o that names a file is found first, and a failure after the purchase exits 4", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { write, run } = await inFolder(sandbox);
  write("taken", "");
  expect([(await run(`${CUP} -o taken`)).exit, sandbox.ledger.length]).toEqual([2, 0]);
  sandbox.settings.faults = ({ route }) => void (route === "submit" && write("late", ""));
  expect([(await run(`${CUP} -o late`)).exit, sandbox.ledger.length]).toEqual([4, 1]);
});

test("orders, tasks, download and models schema find what was paid for", async () => {
  const sandbox = createSandbox({
    taskSeconds: 0,
    outcome: ({ input }) => (input.prompt === "jug" ? "failed" : undefined),
  });
  const { write, text, run } = await inFolder(sandbox);
  write("rows.csv", "prompt\njug\npan\n");
  await run(CUP);
  await run("batch z-image-turbo rows.csv --max-cost 1 --no-wait");
  const { stdout } = await text("orders").ended;
  expect(stdout).toMatch(
    /^\d{4}-\d\d-\d\d \d\d:\d\d {2}z-image-turbo {2}"pan" {2}completed {2}\$0\.00382 /m,
  );
  expect(stdout).toMatch(/"jug" {2}failed.*"cup" {2}completed.*3 of 3 orders/s);
  const ids = sandbox.ledger
    .filter(({ state }) => state === "charged")
    .map(({ task_id }) => task_id);
  const lines = [
    "tasks --status completed --limit 1 --page 2",
    `download ${ids.join(" ")}`,
    "models schema z-image-turbo",
  ];
  expect(await Promise.all(lines.map(run))).toMatchObject([
    { tasks: [{ id: ids[0] }] },
    { exit: 0, files: { length: 2 } },
    { properties: { prompt: { type: "string" } } },
  ]);
});

test("a budget by the day counts all that the day has spent, across processes and folders", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const here = await inFolder(sandbox);
  const there = await inFolder(sandbox, here.env);
  await here.run(`${CUP} --id before`);
  const limited = `${CUP} --budget 0.012 --per day`;
  const racing = await Promise.all([here, there, here, there].map(({ run }) => run(limited)));
  expect(racing.map(({ error }) => error?.code).sort()).toEqual([
    "budget_exceeded",
    "budget_exceeded",
    undefined,
    undefined,
  ]);
  expect(await there.run(`${limited} --id before`)).toMatchObject({
    exit: 0,
    task: { id: sandbox.ledger[0].task_id },
  });
  expect(sandbox.ledger).toHaveLength(3);
  expect(readdirSync(here.cwd)).toEqual(["output"]);
  expect(statSync(join(here.home, "data/evolink-sdk/state")).mode & 0o077).toBe(0);
  expect((await here.run(`${limited} --state ${temporaryFolder()}`)).exit).toBe(0);
});

test("two accounts on one machine stay apart, and a new key of one keeps what it had", async () => {
  const sandbox = createSandbox({ taskSeconds: 0, accountOf: (key) => key.split("-")[1] });
  const ann = await inFolder(sandbox, { EVOLINK_API_KEY: "sk-ann-1" });
  const as = (EVOLINK_API_KEY) => inFolder(sandbox, { ...ann.env, EVOLINK_API_KEY });
  const [bob, rotated] = [await as("sk-bob-1"), await as("sk-ann-2")];
  const limited = `${CUP} --budget 0.005 --per day`;
  ann.write("rows.csv", "prompt\na\n");
  const batch = `batch z-image-turbo ${join(ann.cwd, "rows.csv")} --max-cost 1`;
  const exits = [];
  for (const [{ run }, line] of [
    [ann, `${limited} --id mine`],
    [ann, batch],
    [bob, limited],
    [rotated, limited],
    [bob, "resume mine"],
    [bob, batch],
    [bob, `${batch} --new`],
    [rotated, batch],
    [rotated, "resume mine"],
  ])
    exits.push((await run(line)).exit);
  expect([exits, sandbox.ledger.length]).toEqual([[0, 0, 0, 3, 2, 2, 0, 0, 0], 4]);
  expect((await bob.run("orders")).orders).toHaveLength(2);
});

test("the ids, spend and unfinished runs in .evolink are taken over once, and it is not written to", async () => {
  const sandbox = createSandbox({ taskSeconds: 600 });
  const { cwd, env, launch, run } = await inFolder(sandbox);
  await run(`${CUP} --id earlier --no-wait --state .evolink`);
  const cut = launch(`${CUP} --state .evolink`);
  await untilBought(sandbox, 2);
  cut.child.kill("SIGKILL");
  await cut.ended;
  const listing = () => readdirSync(join(cwd, ".evolink"), { recursive: true }).sort();
  const before = listing();
  sandbox.advance(600_000);
  expect(await run(CUP)).toMatchObject({
    task: { id: sandbox.ledger[1].task_id },
    stderr: expect.stringContaining("are now kept in"),
  });
  const elsewhere = await inFolder(sandbox, env);
  expect(await elsewhere.run("resume earlier")).toMatchObject({
    task: { id: sandbox.ledger[0].task_id },
  });
  expect(await run(`${CUP} --budget 0.01 --per day`)).toMatchObject({
    exit: 3,
    stderr: expect.not.stringContaining("now kept"),
  });
  expect([listing(), sandbox.ledger.length]).toEqual([before, 2]);

  await elsewhere.run(
    "generate z-image-turbo -p jug --max-cost 0.001 --id earlier --state .evolink",
  );
  expect((await elsewhere.run("orders")).stderr).toMatch(
    /Another purchase has the id earlier.*--state/,
  );
});

test("orders adds up by model and day, and audits", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const [{ run, text }, stranger] = [await inFolder(sandbox), await inFolder(sandbox)];
  for (const one of [run, run, stranger.run]) await one(CUP);
  expect((await text("orders --by model,day").ended).stdout).toMatch(
    /^z-image-turbo {2}\d{4}-\d\d-\d\d {2}2 orders {2}\$0.00765\n$/,
  );
  expect(await run("orders audit")).toMatchObject({
    matched: 2,
    unexplained: [{ id: sandbox.ledger[2].task_id }],
  });
  expect((await run("orders --by colour")).exit).toBe(2);
});

test("a price shows its known part, search rates and defaults, and its advice names flags", async () => {
  const { text } = await inFolder();
  const show = async (line) => {
    const { code, stdout } = await text(`estimate ${line}`).ended;
    return `${code} ${stdout}`;
  };
  const lines = [
    "seedance-2.0-text-to-video -p a -s model_params.web_search=true",
    "seedance-2.5-text-to-video -p a -s draft=true",
    "seedance-2.0-reference-to-video -p a -s video_urls=https://example.com/a.mp4",
    "gemini-omni-1.1-flash-video-edit -p a -s video_urls=https://example.com/a.mp4 --media-seconds 5",
  ];
  expect(await Promise.all(lines.map(show))).toEqual([
    expect.stringMatching(
      /^0 Input of one task: .*The known part is \$.*--pricing-parameters.*Each .* costs \$/s,
    ),
    expect.stringMatching(/^0 .*It will run with \{"quality":"480p"\}/s),
    expect.stringMatching(/^3 .*--media-seconds/s),
    expect.stringMatching(/^0 .*Reference price.*With a 360p input: \$.*With a 4k input: \$/s),
  ]);
});

test("a voice's id is shown", async () => {
  const { text } = await inFolder(createSandbox({ taskSeconds: 0, outcome: () => "voice" }));
  const line =
    "generate qwen-voice-design -s voice_prompt=calm -s preview_text=hi -s preferred_name=ann --max-cost 1";
  expect((await text(line).ended).stdout).toContain('"voice":"voice-');
});

test("version 1 of a batch's details opens", async () => {
  const { cwd, run } = await inFolder();
  cpSync(join(ROOT, "test/fixtures/stored/cli-details-v1"), join(cwd, ".evolink/sandbox"), {
    recursive: true,
  });
  expect(await run("orders")).toMatchObject({
    orders: [{ prompt: "a cup on white", model: "z-image-turbo" }],
  });
  expect(await run("resume spring -o here")).toMatchObject({
    stderr: expect.stringContaining("0 of 1 rows"),
  });
  expect(readFileSync(join(cwd, "here/spring.csv"), "utf8")).toMatch(
    /,sheet_row,sku,name\n.*,2,CUP-1,cup\n/s,
  );
});

test("the folder that 0.2 wrote opens, and nothing in it is bought again", async () => {
  const { cwd, home, read, write, run } = await inFolder();
  cpSync(join(ROOT, "test/fixtures/stored/cli-v0.2"), join(cwd, ".evolink/sandbox"), {
    recursive: true,
  });
  const submits = read(".evolink/sandbox/submits.jsonl");
  const { orders } = await run("orders");
  expect(orders.map(({ prompt }) => prompt).sort()).toEqual(["a cup", "a jug"]);
  write("rows.csv", "prompt,size\na jug,1:1\n");
  const batch = await run("batch z-image-turbo rows.csv --id many --max-cost 1");
  expect(batch.items).toMatchObject([
    { task_id: orders.find(({ prompt }) => prompt === "a jug").task_id },
  ]);
  await run("resume one");
  expect(readFileSync(join(home, "data/evolink-sdk/state/sandbox/submits.jsonl"), "utf8")).toBe(
    submits,
  );
});
