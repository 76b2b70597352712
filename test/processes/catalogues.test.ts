import { readdirSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "csv-parse/sync";
import { createSandbox } from "evolink-sdk/testing";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";

const BATCH = "batch z-image-turbo rows.csv --id spring --max-cost 1";

async function shop(settings) {
  const sandbox = createSandbox({ taskSeconds: 0, ...settings });
  const bought = () =>
    sandbox.ledger.map(({ input }) => input).sort((a, b) => a.prompt.localeCompare(b.prompt));
  return { sandbox, bought, ...(await inFolder(sandbox)) };
}

test("a catalogue goes in by templates, and comes out under its own names and columns", async () => {
  const { cwd, bought, write, read, run, runWith } = await shop();
  write(
    "rows.csv",
    "Spring catalogue\n\nSKU,name,note,price\n../CUP 1,{sku} cup,=1+1,4\nJUG,jug,,5\n",
  );
  const flags = ["--prompt", "a {name} on {{white}}", "--name", "{sku}", "--set", "size=1:1"];
  const refused = await runWith(BATCH, ...flags, "--keep", "price");
  expect(refused).toMatchObject({
    exit: 2,
    error: { message: expect.stringMatching(/does not take: "note"\./) },
  });

  expect(await runWith(BATCH, ...flags, "--keep", "all")).toMatchObject({ exit: 0 });
  expect(bought()).toEqual([
    { prompt: "a {sku} cup on {white}", size: "1:1" },
    { prompt: "a jug on {white}", size: "1:1" },
  ]);
  expect(readdirSync(join(cwd, "output")).sort()).toEqual(["JUG.png", "__CUP 1.png", "spring.csv"]);
  const [header, first] = parse(read("output/spring.csv"), { bom: true });
  expect(header).toEqual("row file cost error task_id sheet_row SKU name note price".split(" "));
  expect(first.slice(4)).toEqual([
    expect.stringMatching(/^task-/),
    "4",
    "../CUP 1",
    "{sku} cup",
    "'=1+1",
    "4",
  ]);

  write("rows.csv", `${read("rows.csv").replace("=1+1", "edited")}PAN,pan,,6\n`);
  expect(
    await runWith(
      "estimate z-image-turbo --batch rows.csv --id spring --keep note,price",
      ...flags,
    ),
  ).toMatchObject({ total: { uc: "2600" } });
  await run("generate z-image-turbo -p {name} --max-cost 1");
  expect(bought().at(0)).toEqual({ prompt: "{name}" });
});

test.each([
  ["fences", '```csv\nprompt,size\n"OPEN" on a neon sign,16:9\n```\n'],
  ["a quoted word", 'prompt,size\n"OPEN" on a neon sign,16:9\n'],
  [
    "a separator's line, and a time for a ratio",
    'sep=|\r\nprompt|size\r\n"""OPEN"" on a neon sign"|16:09\r\n',
  ],
  [
    "UTF-16 with tabs",
    Buffer.from('\ufeffPrompt\tSize\r\n"OPEN" on a neon sign\t16:09:00\r\n', "utf16le"),
  ],
  ["JSON Lines from Windows", '\ufeff{"prompt":"\\"OPEN\\" on a neon sign","size":"16:9"}\r\n\r\n'],
])("a sheet with %s is read", async (_what, content) => {
  const { bought, write, run } = await shop();
  write("rows.csv", content);
  expect(await run(BATCH)).toMatchObject({ exit: 0 });
  expect(bought()).toEqual([{ prompt: '"OPEN" on a neon sign', size: "16:9" }]);
});

test("the header Aspect Ratio names aspect_ratio", async () => {
  const { bought, write, run } = await shop();
  write("rows.csv", "Prompt,Aspect Ratio\na,9:16\n");
  await run("batch kling-v3-text-to-video rows.csv --max-cost 1");
  expect(bought()).toEqual([{ prompt: "a", aspect_ratio: "9:16" }]);
});

test.each([
  ["csv", "prompt\na\n\n#REF!\n", /row 2, prompt: Is #REF!.*row 4 of the sheet/],
  [
    "tsv",
    'size\tprompt\n1:1\t"Open sign\n1:1\ta pizza of 12"\n',
    /line 2: A cell begins with a quote/,
  ],
  ["tsv", 'prompt\na\n"Open sign\nsay "hi" to all\nb"\n', /line 3: A cell begins with a quote/],
  ["csv", "prompt,Aspect Ratio\na,16:9\n", /--set "size=\{aspect_ratio\}"/],
  ["csv", `prompt\n${"a\n".repeat(2e6)}`, /limit of 10,000 rows/],
  ["csv", Buffer.from("prompt\ncafé au lait\n", "latin1"), /UTF-8/],
  ["csv", "prompt,seed\na,1\nTotal,1\n", /row of totals \(row 3/],
  ["xlsx", "prompt\na\n", /Save it again as \.xlsx/],
])(
  "a bad %s (case %#) buys nothing, and the message names the cause",
  async (extension, content, message) => {
    const { bought, write, run } = await shop();
    write(`rows.${extension}`, content);
    expect(await run(BATCH.replace("csv", extension))).toMatchObject({
      exit: 2,
      error: { message: expect.stringMatching(message) },
    });
    expect(bought()).toEqual([]);
  },
);

test("--retry-failed buys a failed row once more, and later runs find that purchase", async () => {
  const { sandbox, write, run } = await shop({
    outcome: ({ input }) => (input.prompt === "b" ? "failed" : undefined),
  });
  write("rows.csv", "prompt\na\nb\n");
  expect([(await run(BATCH)).exit, (await run(BATCH)).exit, sandbox.ledger.length]).toEqual([
    1, 1, 2,
  ]);
  sandbox.settings.outcome = undefined;
  for (const more of [" --retry-failed", "", " --retry-failed"])
    expect(await run(BATCH + more)).toMatchObject({
      exit: 0,
      items: [{}, { task_id: sandbox.ledger[2].task_id }],
    });
  expect(sandbox.ledger).toHaveLength(3);
});

test("the input is never overwritten, renamed results stay done, and generate cannot take a batch's id", async () => {
  const { cwd, sandbox, write, read, run } = await shop();
  write("spring.csv", "prompt\na\n");
  const line = "batch z-image-turbo spring.csv --id spring -o . --max-cost 1";
  const { items, table } = await run(line);
  expect([read("spring.csv"), table]).toEqual([
    "prompt\na\n",
    expect.stringMatching(/spring-results\.csv$/),
  ]);
  renameSync(items[0].files[0], join(cwd, "mine.png"));
  sandbox.advance(48 * 3_600_000);
  expect(await run(line)).toMatchObject({ exit: 0, items });
  expect(await run("generate z-image-turbo -p a --id spring --max-cost 1")).toMatchObject({
    exit: 2,
  });
  expect(await run("resume spring")).toMatchObject({ exit: 0, items });
  expect(sandbox.ledger).toHaveLength(1);
});

test("a sheet is known by its path from any folder, until --new", async () => {
  const { cwd, env, sandbox, write, run } = await shop();
  const line = `batch z-image-turbo ${join(cwd, "rows.csv")} --max-cost 1`;
  write("rows.csv", "prompt\na\nb\n");
  const { client_request_id } = await run(line);
  const elsewhere = await inFolder(sandbox, env);
  expect((await run(`${line} --new --max-cost 0.001`)).exit).toBe(3);
  write("rows.csv", "prompt\na\nb\nc\n");
  expect(await run("estimate z-image-turbo -b rows.csv")).toMatchObject({ total: { uc: "2600" } });
  for (const again of [line, `${line} --retry-failed`, `resume ${client_request_id}`])
    expect(await elsewhere.run(again)).toMatchObject({ exit: 0, client_request_id });
  expect(sandbox.ledger).toHaveLength(3);
  for (const more of [" --new", ""]) await run(line + more);
  expect(sandbox.ledger).toHaveLength(6);
});

test("--set is a template, which can join columns into a list, and JSON still works", async () => {
  const { bought, write, runWith } = await shop();
  const [one, two] = ["https://example.com/1.png", "https://example.com/2.png"];
  write(
    "rows.tsv",
    `\tprompt\tcount\timage1\timage2\n0\t"two\nlines"\t2\t${one}\t${two}\n1\tz\t\t${one}\t\n`,
  );
  const sets = [
    "n={count}",
    "image_urls={image1}|{image2}",
    'model_params={"output_format":"png"}',
  ];
  const run = await runWith(
    "batch doubao-seedream-5.0-lite rows.tsv --max-cost 1",
    ...sets.flatMap((set) => ["--set", set]),
  );
  expect(run).toMatchObject({
    exit: 0,
    stderr: expect.stringContaining("first column has no name"),
  });
  const model_params = { output_format: "png" };
  expect(bought()).toEqual([
    { prompt: "two\nlines", n: 2, image_urls: [one, two], model_params },
    { prompt: "z", image_urls: [one], model_params },
  ]);
});

test("a row's name has its newest picture, the old one is kept, and no file of the user's is moved", async () => {
  const { cwd, write, read, run } = await shop();
  const line = `${BATCH} --name {file} -o .`;
  write("y.png", "the user's own");
  const runWith = async (prompt) => {
    write("rows.csv", `prompt,file\n${prompt},x.png\nother,y.png\n`);
    const { items } = await run(line);
    expect(items.map(({ files }) => basename(files[0]))).toEqual(["x.png", "y-2.png"]);
    return items[0].task_id;
  };
  const first = await runWith("first");
  write("x.png", "first picture");
  await runWith("edited");
  expect([read("x-old.png"), read("x.png")]).toEqual([
    "first picture",
    expect.stringContaining("PNG"),
  ]);
  expect([await runWith("first"), read("x.png"), read("y.png")]).toEqual([
    first,
    "first picture",
    "the user's own",
  ]);
  expect(readdirSync(cwd).filter((name) => name.startsWith("x"))).toHaveLength(2);
});

test("a result table that the user has changed is kept, each id has its own, and no cell can run", async () => {
  const { write, read, run } = await shop();
  write("rows.csv", "prompt\ncup;=1+1;\n");
  const tableOf = async (id) => basename((await run(BATCH.replace("spring", id))).table);
  expect([await tableOf("春季"), await tableOf("夏季"), await tableOf("春季")]).toEqual([
    "春季.csv",
    "夏季.csv",
    "春季.csv",
  ]);
  expect(read("output/春季.csv")).toContain("cup;'=1+1;");
  const mine = read("output/春季.csv").replace("\n", ",approved\n");
  write("output/春季.csv", mine);
  expect([await tableOf("春季"), await tableOf("春季"), read("output/春季.csv")]).toEqual([
    "春季-results.csv",
    "春季-results.csv",
    mine,
  ]);
});

test("a run that is refused leaves the stored batch as it was", async () => {
  const { sandbox, write, run } = await shop();
  write("rows.csv", "prompt\na\n");
  await run(`${BATCH} --no-wait`);
  for (const [rows, more] of [
    ["prompt\nb\nc\n", " --max-cost 0.001"],
    ["prompt,seed\nb,x\n", ""],
  ]) {
    write("rows.csv", rows);
    expect((await run(BATCH + more)).exit).toBeGreaterThan(1);
  }
  expect(await run("resume spring")).toMatchObject({
    exit: 0,
    items: [{ task_id: sandbox.ledger[0].task_id }],
  });
  expect(sandbox.ledger).toHaveLength(1);
});

test("a completed task with no file is an error, in a row and alone", async () => {
  const { write, run } = await shop({ outcome: () => "no_output" });
  write("rows.csv", "prompt\na\n");
  const error = { code: "no_result", charge: "accepted" };
  expect(await run(BATCH)).toMatchObject({ exit: 1, items: [{ error, cost: { uc: "2600" } }] });
  expect(await run("generate z-image-turbo -p a --max-cost 1")).toMatchObject({ exit: 1, error });
});
