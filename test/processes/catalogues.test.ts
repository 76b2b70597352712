import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { createSandbox } from "evolink-sdk/testing";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";

const BATCH = "batch z-image-turbo rows.csv --id spring --max-cost 1";

async function shop(settings) {
  const sandbox = createSandbox({ taskSeconds: 0, ...settings });
  const bought = () =>
    sandbox.ledger.map(({ input }) => input).sort((a, b) => a.prompt.localeCompare(b.prompt));
  return { sandbox, bought, ...(await inFolder(sandbox)) };
}

/** A workbook of one sheet. A cell is text, or the rest of its XML element. */
function workbook(rows) {
  const cell = (value, at) =>
    `<c r="${at}" ${value.xml ?? `t="inlineStr"><is><t>${value}</t></is>`}</c>`;
  const data = rows.map(
    (cells, row) =>
      `<row r="${row + 1}">${cells.map((value, column) => cell(value, `${"AB"[column]}${row + 1}`)).join("")}</row>`,
  );
  const parts = {
    "xl/workbook.xml":
      '<workbook xmlns:r="r"><sheets><sheet name="a" sheetId="1" r:id="one"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": `<Relationships>${[
      ["one", "worksheet", "worksheets/sheet1.xml"],
      ["two", "styles", "styles.xml"],
    ]
      .map(
        ([id, type, target]) =>
          `<Relationship Id="${id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${target}"/>`,
      )
      .join("")}</Relationships>`,
    "xl/styles.xml":
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="20"/></cellXfs></styleSheet>',
    "xl/worksheets/sheet1.xml": `<worksheet><sheetData>${data.join("")}</sheetData></worksheet>`,
  };
  return zipSync(
    Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])),
  );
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
  [
    "a workbook",
    workbook([
      ["prompt", "size"],
      ['"OPEN" on a neon sign', { xml: `s="1"><v>${969 / 1440}</v>` }],
    ]),
    "xlsx",
  ],
])("a sheet with %s is read", async (_what, content, extension = "csv") => {
  const { bought, write, run } = await shop();
  write(`rows.${extension}`, content);
  expect(await run(BATCH.replace("csv", extension))).toMatchObject({ exit: 0 });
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
    "xlsx",
    workbook([
      ["prompt", "size"],
      ["a", { xml: 't="e"><v>#N/A</v>' }],
    ]),
    /row 1, size: Is #N\/A.*row 2 of the sheet/,
  ],
  ["csv", Buffer.from("prompt\ncafé au lait\n", "latin1"), /UTF-8/],
  ["csv", "prompt,seed\na,1\nTotal,1\n", /row of totals \(row 3/],
  ["xlsx", "prompt\na\n", /Save it again as \.xlsx/],
])(
  "a bad %s buys nothing, and the message names the cause",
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
