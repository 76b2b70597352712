import { join } from "node:path";
import ts from "typescript";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../support/programs.js";

const VIDEO = 'model: "seedance-2.0-text-to-video"';
const CLIP = 'model: "kling-v3-image-to-video"';
const HERO = '{ model: "z-image-turbo", input: { prompt: "a" } }';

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
const JOB_CASES = [
  [
    `jobs.start({ id: "a", steps: { hero: ${HERO}, clip: { ${CLIP}, input: { prompt: "a", image_start: resultOf("hero") } } } })`,
  ],
  [
    'jobs.estimate({ steps: { up: { model: "mj-v7-upscale", input: { model_params: { task_id: resultOf("a"), image_number: 0 } } } } }).then(({ steps }) => steps.up.estimate)',
  ],
  [
    'jobs.estimate({ steps: { hero: { model: "z-image-turbo", input: { prompt: "a", sise: "1:1" } } } })',
    "sise",
    "known properties",
  ],
  [
    'jobs.estimate({ steps: { hero: { model: "z-image-turbo", input: { prompt: resultOf("a") } } } })',
    "prompt",
    "not assignable to type 'string'",
  ],
  ['api.start("picture", { prompt: "a" })'],
  ['api.start("picture", {})', "{}", "'prompt' is missing"],
  ['api.start("film", { shots: ["a"] }, { reuse: "a", redo: ["b"] })'],
  ['api.start("film", { shots: [1] })', "1", "'number' is not assignable"],
  [
    'createHandler(jobs, { user, offers: { a: { model: "z-image-turob", fields: ["prompt"] } } })',
    "model",
    "Is not the id of a model",
  ],
  [
    'createHandler(jobs, { user, offers: { a: { model: "z-image-turbo", fields: ["promt"] } } })',
    "fields",
    "Did you mean '\"prompt\"'",
  ],
  [
    'createHandler(jobs, { user, offers: { a: { model: "z-image-turbo", fields: ["prompt"], fixed: { seed: "x" } } } })',
    "seed",
    "not assignable",
  ],
];

const FILES = {
  "calls.ts": [
    [
      'import { EvoLink } from "evolink-sdk"; import type { AccountMcpClient } from "evolink-sdk/account-mcp"; const { tasks, pricing } = new EvoLink(); declare const account: AccountMcpClient',
    ],
    ...CASES,
    [Array(20).fill(CASES[0][0]).join("; ")],
  ],
  "jobs.ts": [
    [
      'import { type Jobs, resultOf } from "evolink-sdk/jobs"; import { createHandler } from "evolink-sdk/server"',
    ],
    [
      'import { createClient } from "evolink-sdk/browser"; import { z } from "zod"; declare const jobs: Jobs, user: () => string',
    ],
    [
      'const handler = createHandler(jobs, { user, offers: { picture: { model: "z-image-turbo", fields: ["prompt"] }, film: { schema: z.object({ shots: z.array(z.string()) }), steps: ({ shots }) => ({ hero: { model: "z-image-turbo", input: { prompt: shots.join() } } }) } } })',
    ],
    ['const api = createClient<typeof handler>({ baseUrl: "" })'],
    ...JOB_CASES,
  ],
};
const pathOf = (name) => join(ROOT, name).replaceAll("\\", "/");
const found = {};

beforeAll(() => {
  const { options } = ts.parseJsonConfigFileContent(
    ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile).config,
    ts.sys,
    ROOT,
  );
  const sources = new Map(
    Object.entries(FILES).map(([name, cases]) => [
      pathOf(name),
      cases.map(([line]) => line).join(";\n"),
    ]),
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...sources.keys()], { ...options, types: [] }, host);
  for (const name of Object.keys(FILES)) {
    const before = program.getTypeChecker() && program.getInstantiationCount();
    const errors = program
      .getSemanticDiagnostics(program.getSourceFile(pathOf(name)))
      .map(({ file, start, length, messageText }) => ({
        line: file.getLineAndCharacterOfPosition(start).line,
        at: file.text.slice(start, start + length),
        message: ts.flattenDiagnosticMessageText(messageText, " "),
      }));
    found[name] = { errors, instantiations: program.getInstantiationCount() - before };
  }
});

describe.each([
  ["calls.ts", 300, 40_000],
  ["jobs.ts", 600, 150_000],
])("%s", (name, longestMessage, mostInstantiations) => {
  test.each(
    FILES[name].map(([source, at, words], line) => [source.slice(0, 150), at, words, line]),
  )("%s", (_source, at, words, line) => {
    const errors = found[name].errors.filter((error) => error.line === line);
    expect(errors).toEqual(at ? [{ line, at, message: expect.stringContaining(words) }] : []);
    for (const { message } of errors) expect(message.length).toBeLessThan(longestMessage);
  });

  // Counted rather than timed: `npm run bench` has the time, which is far below a second.
  test("takes the compiler few type instantiations", () => {
    expect(found[name].instantiations).toBeLessThan(mostInstantiations);
  });
});
