import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSandbox } from "evolink-sdk/testing";
import { expect, onTestFinished, test } from "vitest";
import { readObjects } from "../../src/cli/read-json.js";
import { CLI, inFolder } from "../support/cli.js";
import { mp4 } from "../support/media.js";
import { SAFE_ENV, start } from "../support/process.js";
import { serve } from "../support/serve.js";
import { png, prompts, temporaryFolder } from "../support/setup.js";

test("on the sandbox: estimate, approve, generate and collect, across runs", async () => {
  const { cwd, run } = await inFolder();
  expect(await run("estimate z-image-turbo -p cup -q quote.json")).toMatchObject({
    exit: 0,
    total: { uc: "2600" },
  });
  const { task, files } = await run("generate z-image-turbo -p cup -q quote.json");
  const lines = [`download ${task.id} -o again`, "tasks", "balance", "models nano banana -t image"];
  expect(await Promise.all(lines.map(run))).toMatchObject([
    { exit: 0, files: [expect.stringContaining(join("again", task.id))] },
    { exit: 0, tasks: [{ id: task.id, status: "completed" }] },
    { exit: 0, spent: { uc: "2600" } },
    { exit: 0, total_matches: 8 },
  ]);
  expect([existsSync(files[0]), existsSync(join(cwd, "again"))]).toEqual([true, true]);
});

test("no approval, a changed input, an expired quote and a higher price buy nothing", async () => {
  const sandbox = createSandbox();
  const { cwd, run } = await inFolder(sandbox);
  await run("estimate z-image-turbo -p cup -q quote.json");
  const quote = JSON.parse(readFileSync(join(cwd, "quote.json"), "utf8"));
  writeFileSync(
    join(cwd, "old.json"),
    JSON.stringify({ ...quote, expires_at: "2026-01-01T00:00:00Z" }),
  );
  sandbox.settings.priceFactor = 2;
  const flags = ["-p cup", "-p mug -q quote.json", "-p cup -q old.json", "-p cup -q quote.json"];
  const results = await Promise.all(flags.map((some) => run(`generate z-image-turbo ${some}`)));
  expect(results.map(({ exit, error }) => `${exit} ${error.code}`)).toEqual([
    "2 usage",
    "3 quote_input_changed",
    "3 quote_expired",
    "3 price_changed",
  ]);
  expect(sandbox.ledger).toEqual([]);
});

test("a batch that is killed is finished by resume", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { cwd, launch, run } = await inFolder(sandbox);
  writeFileSync(
    join(cwd, "shots.jsonl"),
    `\ufeff${prompts(25)
      .map((input) => JSON.stringify(input))
      .join("\r\n\r\n")}\r\n`,
  );
  await run("estimate z-image-turbo -b shots.jsonl -q quote.json");
  const { child, ended } = launch("batch z-image-turbo shots.jsonl -q quote.json --id shots");
  sandbox.settings.faults = () =>
    sandbox.ledger.length >= 12 && child.kill("SIGKILL") ? "drop_after" : undefined;
  expect(await ended).toMatchObject({
    signal: "SIGKILL",
    stderr: expect.stringContaining("resume shots"),
  });
  sandbox.settings.faults = undefined;
  const { exit, items } = await run("resume shots");
  expect([
    exit,
    items.filter(({ files }) => existsSync(files[0])).length,
    sandbox.ledger.length,
  ]).toEqual([0, 25, 25]);
});

test("resume takes the order that was bought under an id, not one that was refused", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { run } = await inFolder(sandbox);
  const exits = [];
  for (const flags of ["-p cup --max-cost 0.001", "-p mug --max-cost 1", "-p jug --max-cost 1"]) {
    exits.push((await run(`generate z-image-turbo --id mine ${flags}`)).exit);
  }
  expect([...exits, (await run("resume mine")).exit]).toEqual([3, 0, 2, 0]);
  expect(sandbox.ledger).toMatchObject([{ input: { prompt: "mug" } }]);
});

test("an order that was tried on the sandbox cannot be resumed with real money", async () => {
  const { cwd, run, env: user } = await inFolder();
  await run("generate z-image-turbo -p cup --max-cost 1 --id trial");
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { env, close } = await serve(sandbox.fetch);
  onTestFinished(close);
  const { code } = await start(process.execPath, [CLI, "resume", "trial"], {
    cwd,
    env: { ...user, ...env },
  }).ended;
  expect([code, sandbox.ledger]).toEqual([2, []]);
});

test.each([
  ['\ufeff[\r\n{"a":1},\r\n\r\n{"a":2}\r\n]\r\n', [{ a: 1 }, { a: 2 }]],
  ['\n  {"a":1}\n  {"a":2}', [{ a: 1 }, { a: 2 }]],
  ['{\n"a": [\n{"b":1},\n{"b":2}\n]\n}', [{ a: [{ b: 1 }, { b: 2 }] }]],
  ['{"a":1}\n\n{"a":2,}\n', "line 3"],
  ['{"a":1}\n{"a":2}\n"text"', "line 3: Expected a JSON object"],
  ['[\n  {"a":1},\n  {"a":oops},\n  {"a":3}\n]', "oops"],
  [Buffer.from('\ufeff{"a":1}', "utf16le"), [{ a: 1 }]],
  [Buffer.from('{"a":1}', "utf16le"), "UTF-8"],
  ["\r\n", "empty"],
])("an input file of %j gives %j", (content, expected) => {
  const path = join(temporaryFolder(), "inputs.json");
  writeFileSync(path, content);
  if (typeof expected === "string") expect(() => readObjects(path)).toThrow(expected);
  else expect(readObjects(path)).toEqual(expected);
});

test("a CSV batch, run again after rows are edited, added and moved, buys and downloads only the new", async () => {
  const sandbox = createSandbox({
    taskSeconds: 0,
    outcome: ({ input }) => (input.prompt === "=fails" ? "failed" : undefined),
  });
  const { cwd, run } = await inFolder(sandbox);
  const save = (...rows) =>
    writeFileSync(
      join(cwd, "shots.csv"),
      `\ufeff${["Prompt;image_start;duration;sound;", ...rows, ";;;;"].join("\r\n")}\r\n`,
    );
  writeFileSync(join(cwd, "a photo.png"), png());
  const [first, second] = ['"a cup; 12\r\nsaucers";a photo.png;5;ON;', "007;a photo.png;;;"];
  const line = "batch kling-v3-image-to-video shots.csv --id shots --max-cost";
  save(first, second, second);
  expect((await run(`${line} 2`)).exit).toBe(0);
  const image_start = expect.stringMatching(/^http/);
  expect(sandbox.ledger.map(({ input }) => input)).toEqual(
    expect.arrayContaining([
      { prompt: "a cup; 12\nsaucers", image_start, duration: 5, sound: "on" },
      { prompt: "007", image_start },
    ]),
  );

  sandbox.advance(48 * 3_600_000);
  save("=fails;a photo.png;;;", second, first, "008;a photo.png;;;");
  const { exit, stderr, table } = await run(`${line} 1.2`);
  const downloads = sandbox.requests.filter(({ route }) => route === "result");
  expect([exit, stderr, sandbox.ledger.length, downloads.length]).toEqual([
    1,
    expect.stringMatching(/2 of 4 rows.*\$1.18/s),
    5,
    4,
  ]);
  expect(readFileSync(table, "utf8")).toMatch(
    /^\ufeffrow,file,cost,error,task_id,sheet_row,Prompt,image_start,duration,sound\n1,,,Task .* failed.*,2,'=fails,.*\n(\d,.*\.mp4,0.58823529,,task-.*,\d,[^,]*,a photo.png,.*\n){3}$/,
  );
});

test.each([
  ["prompt,seed\na,1\nb,x\n", "row 2, seed: Must be of type integer"],
  ["prompt,seed\na,1,2\n", 'row 1: "2" is in a column that has no name'],
  ["prompt,Prompt\na,b\n", "two columns"],
  ['prompt\n"a\n', "Quote Not Closed"],
  [Buffer.from("prompt\ncaf\xe9\n", "latin1"), "CSV UTF-8"],
])("the CSV %j is refused", async (content, words) => {
  const { cwd, run } = await inFolder();
  writeFileSync(join(cwd, "a.csv"), content);
  for (const line of ["batch z-image-turbo a.csv --max-cost 1", "estimate z-image-turbo -b a.csv"])
    expect(await run(line)).toMatchObject({
      exit: 2,
      error: { message: expect.stringContaining(words) },
    });
});

test("a CSV that is saved another way holds the same rows", async () => {
  const { cwd, run } = await inFolder();
  writeFileSync(join(cwd, "a.csv"), "prompt,seed\ncaf\u00e9,60\n");
  writeFileSync(join(cwd, "b.csv"), "\ufeffsep=;\r\nSeed;Prompt\r\n6,00E+01;cafe\u0301\r\n;\r\n");
  const first = await run("batch z-image-turbo a.csv --id a --max-cost 1");
  const again = await run("batch z-image-turbo b.csv --id a --max-cost 1");
  expect([first.exit, again.items]).toEqual([0, first.items]);
});

test("the other commands answer", async () => {
  const { cwd, run } = await inFolder();
  writeFileSync(join(cwd, "a.png"), png());
  writeFileSync(join(cwd, "a.mp4"), Buffer.from(await (await mp4(3)).arrayBuffer()));
  expect((await run("generate gemini-3-pro-image-preview -p a --skip-estimate")).exit).toBe(0);
  const lines = {
    "compare -t video -p a -s first_frame=a.png -s duration=5": {
      ranked: expect.arrayContaining([
        expect.objectContaining({ model: "kling-v3-image-to-video" }),
      ]),
    },
    "models show mj-v7": { id: "mj-v7" },
    "models recommend -t video -r audio": { models: { length: 3 } },
    "docs search first frame": { documents: { length: 20 } },
    usage: { totals: { tasks: 1 } },
    "upload a.png": { mime_type: "image/png" },
    "estimate seedance-2.0-reference-to-video -p a -s video_urls=a.mp4": {
      total: { uc: "720000" },
    },
    'estimate gemini-3-pro-image-preview -p a --pricing-parameters {"input_tokens":1000,"output_tokens":1000}':
      { total: { uc: "87000" } },
    "estimate gpt-image-2 -p a -s image_urls=gone.png": {
      exit: 2,
      error: { message: "There is no file gone.png." },
    },
  };
  for (const [line, expected] of Object.entries(lines))
    expect(await run(line), line).toMatchObject({ exit: 0, ...expected });
});

test.each([
  ["y", 0, 1],
  ["", 3, 0],
])("on a terminal it shows the price and asks: %j", async (answer, code, tasks) => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { env, close } = await serve(sandbox.fetch);
  onTestFinished(close);
  // `script` gives the command a terminal.
  const command = `'${process.execPath}' '${CLI}' generate z-image-turbo -p cup`;
  const child = spawn("script", ["-qec", command, "/dev/null"], {
    cwd: temporaryFolder(),
    env: { ...SAFE_ENV, ...env },
  });
  let shown = "";
  child.stdout.on("data", (text) => {
    shown += text;
    if (`${text}`.includes("Buy it?")) child.stdin.write(`${answer}\r`);
  });
  expect([(await once(child, "close"))[0], sandbox.ledger.length, shown]).toEqual([
    code,
    tasks,
    expect.stringContaining("$0.00382"),
  ]);
});
