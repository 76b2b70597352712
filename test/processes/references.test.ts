import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { start } from "../support/process.js";
import { ROOT } from "../support/programs.js";
import { serve } from "../support/serve.js";
import { temporaryFolder } from "../support/setup.js";

const page = (schema) => ({
  paths: {
    "/v1/images/generations": {
      post: {
        requestBody: {
          content: { "application/json": { schema: { $ref: "#/components/schemas/Body" } } },
        },
      },
    },
  },
  components: { schemas: { Body: schema, Text: { type: "string", description: "Their words" } } },
});
const TEXT = { $ref: "#/components/schemas/Text" };
const PAGES = {
  both: page({ properties: { model: { enum: ["z-image-turbo", "next-image"] }, wrong: TEXT } }),
  known: page({
    required: ["prompt"],
    properties: {
      model: { default: "z-image-turbo" },
      prompt: { ...TEXT, maxLength: 7 },
      style: TEXT,
    },
  }),
  next: page({
    required: ["model", "prompt"],
    properties: {
      model: { enum: ["next-image"] },
      callback_url: TEXT,
      prompt: TEXT,
      n: { type: "integer", anyOf: [{ const: -1 }, { minimum: 1, maximum: 4 }] },
    },
    allOf: [{ if: { required: ["n"] }, then: { properties: { prompt: { maxLength: 9 } } } }],
  }),
  status: { paths: { "/v1/tasks/{id}": { get: {} } } },
};

test("references reports what differs, merges it on --write, and then has nothing to change", async () => {
  const data = join(temporaryFolder(), "data");
  mkdirSync(data);
  cpSync(join(ROOT, "src/catalog/data"), data, { recursive: true });
  const index = Object.keys(PAGES).map(
    (name) => `- [${name}](https://evolink.ai/docs/en/api-manual/image-series/${name}.md)`,
  );
  const { url, close } = await serve(async ({ url }) =>
    url.endsWith("llms.txt")
      ? new Response(index.join("\n"))
      : Response.json(PAGES[/(\w+)\.json$/.exec(url)[1]]),
  );
  onTestFinished(close);
  const run = (...args) =>
    start("npm", ["run", "-s", "references", "--", "--data", data, ...args], { cwd: ROOT }).ended;
  const images = () => readFileSync(join(data, "image.json"), "utf8");

  const before = images();
  const { stdout } = await run(`${url}/docs/llms.txt`);
  for (const words of [
    "next-image: new model",
    "new parameter style",
    "removed parameter seed",
    "and 7 in the schema",
  ])
    expect(stdout).toContain(words);
  expect(images()).toBe(before);

  await run(`${url}/docs/llms.txt`, "--write");
  const merged = images();
  const find = (text, model) => JSON.parse(text).find(({ id }) => id === model);
  const { params } = find(before, "z-image-turbo");
  expect(find(merged, "z-image-turbo").params).toEqual({
    ...params,
    prompt: { ...params.prompt, maxLength: 7 },
    style: { type: "string" },
  });
  expect(find(merged, "next-image")).toMatchObject({
    params: {
      prompt: { type: "string", required: true },
      n: { anyOf: [{ type: "integer", enum: [-1] }, { maximum: 4 }] },
    },
    rules: [{ when: { n: { present: true } }, from: "schema" }],
  });
  expect(merged).not.toMatch(/Their words|callback_url|"wrong"/);
  expect(readFileSync(join(data, "../inputs.generated.ts"), "utf8")).toContain('"next-image"');

  const folder = temporaryFolder();
  for (const [name, document] of Object.entries(PAGES))
    writeFileSync(join(folder, `${name}.json`), `\ufeff${JSON.stringify(document)}`);
  writeFileSync(join(folder, "broken.json"), "{");
  expect(await run(folder, "--write")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("broken.json"),
  });
  expect(images()).toBe(merged);
});
