import { join } from "node:path";
import ts from "typescript";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/programs.js";

const VIDEO = 'model: "seedance-2.0-text-to-video"';

// Each line, with the text that the compiler must point at and words of its message. A line alone must compile.
const CASES = [
  [
    `tasks.run({ ${VIDEO}, input: { prompt: "a", quality: "720p", model_params: { web_search: true } } })`,
  ],
  [
    'tasks.submit({ model: "gpt-image-2", input: { prompt: "a", image_urls: [new Blob(), new Uint8Array(), "https://a"] } })',
  ],
  ['tasks.submit({ model: "a-model-of-next-year", input: { anything: 1 } })'],
  [
    'tasks.submit({ model: "suno-v6", input: { promt: "a" } })',
    "promt",
    "Did you mean to write 'prompt'",
  ],
  ['tasks.submit({ model: "gpt-image-2", input: { prompt: "a", resolution: "4k" } })'],
  ["tasks.submit({ model: String(1), input: { anything: 1 } })"],
  [
    `tasks.run({ ${VIDEO}, input: { prompt: "a", quality: "721p" } })`,
    "quality",
    `'"721p"' is not assignable`,
  ],
  [`tasks.submit({ ${VIDEO}, input: { quality: "720p" } })`, "input", "'prompt' is missing"],
  [
    `pricing.estimate({ ${VIDEO}, input: { prompt: "a", durration: 5 } })`,
    "durration",
    "Did you mean to write 'duration'",
  ],
  [
    `tasks.submitBatch({ ${VIDEO}, inputs: [{ prompt: "a" }, { prompt: 1 }] })`,
    "prompt",
    "'number' is not assignable",
  ],
  [
    `tasks.runBatch({ ${VIDEO}, inputs: [{ prompt: "a", model_params: { search: true } }] })`,
    "search",
    "known properties",
  ],
  [
    `pricing.estimate({ ${VIDEO} }).then((estimate) => estimate.total.usd)`,
    "estimate.total",
    "possibly 'null'",
  ],
  ['account.call("list_models", { page_size: 1 }).then(({ total }) => total + 1)'],
  ['account.call("list_models", { pageSize: 1 })', "pageSize", "page_size"],
  [
    'account.call("redeem_code", { code: "a" }).then((result) => result.outcome === "completed" && result.data.credits + 1)',
  ],
  [
    'account.call("redeem_code", { code: "a" }).then((result) => result.data)',
    "data",
    "does not exist",
  ],
];

const MORE = Array(20).fill(`${CASES[0][0]};`);
const HEAD = `import { EvoLink } from "evolink-sdk"; import type { AccountMcpClient } from "evolink-sdk/account-mcp"; const { tasks, pricing } = new EvoLink(); declare const account: AccountMcpClient;`;
let errors = [];
let instantiations = 0;

beforeAll(() => {
  const path = join(ROOT, "usage.ts").replaceAll("\\", "/");
  const { options } = ts.parseJsonConfigFileContent(
    ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile).config,
    ts.sys,
    ROOT,
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (name) =>
    name === path
      ? [HEAD, ...CASES.map(([line]) => `${line};`), ...MORE].join("\n")
      : ts.sys.readFile(name);
  const program = ts.createProgram([path], { ...options, types: [] }, host);
  const before = program.getTypeChecker() && program.getInstantiationCount();
  errors = program
    .getSemanticDiagnostics(program.getSourceFile(path))
    .map(({ file, start, length, messageText }) => ({
      line: file.getLineAndCharacterOfPosition(start).line,
      at: file.text.slice(start, start + length),
      message: ts.flattenDiagnosticMessageText(messageText, " "),
    }));
  instantiations = program.getInstantiationCount() - before;
});

test.each(CASES.map((one, index) => [one[0], one[1], one[2], index + 1]))(
  "%s",
  (_source, at, words, line) => {
    const found = errors.filter((error) => error.line === line);
    expect(found).toEqual(at ? [{ line, at, message: expect.stringContaining(words) }] : []);
    for (const { message } of found) expect(message.length).toBeLessThan(300);
  },
);

// Counted rather than timed: `npm run bench` has the time, which is far below a second.
test("those lines and 20 more calls take the compiler few type instantiations", () => {
  expect(instantiations).toBeLessThan(40_000);
});
