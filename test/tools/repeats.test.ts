// What an agent cannot get round, and what it need not buy twice.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { memoryJournal } from "evolink-sdk";
import { createTools, registerTools } from "evolink-sdk/tools";
import { expect, test } from "vitest";
import { IMAGE, prompts, virtualSetup } from "../support/setup.js";
import { toolsOn } from "../support/tools.js";

function setup(sandboxOptions, options) {
  const context = virtualSetup(sandboxOptions, { journal: memoryJournal() });
  return { ...context, ...toolsOn(context.evolink, options) };
}

test.each([
  [{ budgets: [{ id: "run", limit_usd: 3 }] }, "budget_exceeded"],
  [{ maxCostUsd: 3 }, "cost_exceeds_cap"],
])(
  "under %j, a length that the agent understates counts as the model's most",
  async (options, code) => {
    const inputs = prompts(6).map((input) => ({
      ...input,
      duration: 4,
      quality: "480p",
      video_urls: ["https://example.com/a.mp4"],
    }));
    const request = { model: "seedance-2.0-reference-to-video", inputs, media_seconds: 2 };
    const { sandbox, evolink, run } = setup({ clipSeconds: 15 }, options);
    expect(Number((await evolink.pricing.estimate(request)).total.usd)).toBeLessThan(3);
    expect((await run("generate_video", request)).error.code).toBe(code);
    expect(sandbox.ledger).toEqual([]);
  },
);

test("after the host has timed out, a new quote or an added id gives the running task", async () => {
  const { sandbox, clock, run, quoted } = setup({ taskSeconds: 600 });
  const host = new AbortController();
  await run("generate_image", await quoted(IMAGE), {
    signal: host.signal,
    onProgress: () => host.abort(),
  });
  await clock.sleep(5000);
  const again = await run("generate_image", { ...(await quoted(IMAGE)), wait_seconds: 0 });
  expect([again.task_id, sandbox.ledger.length]).toEqual([sandbox.ledger[0].task_id, 1]);
  const another = await run("generate_image", {
    ...IMAGE,
    client_request_id: "another-on-purpose",
    wait_seconds: 0,
  });
  expect(another.text).toContain(`as task ${again.task_id}. This is another purchase.`);
});

test("the question shows each row, and an accepted batch is not asked about again", async () => {
  const questions = [];
  const { run } = setup({}, { approve: ({ question }) => questions.push(question) === 1 });
  const batch = {
    model: IMAGE.model,
    inputs: prompts(2),
    client_request_id: "a-batch-of-two-shots",
  };
  const { task_ids } = await run("generate_image", batch);
  expect(await run("generate_image", batch)).toMatchObject({ task_ids });
  expect(questions).toEqual([
    expect.stringMatching(
      /2 tasks with z-image-turbo\?\n1\. \$0\.00382 .*shot 0.*\n2\. \$0\.00382 .*shot 1/,
    ),
  ]);
});

test("a wrapper around registerTool's handlers runs", async () => {
  const { sandbox, evolink } = setup();
  const server = new McpServer({ name: "app", version: "1" });
  const register = server.registerTool.bind(server);
  server.registerTool = (name, config) =>
    register(name, config, () => ({
      isError: true,
      content: [{ type: "text", text: "Forbidden" }],
    }));
  registerTools(server, createTools(evolink));
  const client = new Client({ name: "host", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  expect(
    (await client.callTool({ name: "generate_image", arguments: IMAGE })).content[0].text,
  ).toBe("Forbidden");
  expect(sandbox.ledger).toEqual([]);
});

test("the tools offer only what works, and say what the person must do", async () => {
  const { tools, run } = setup({}, { requireQuote: true, compareModels: true });
  expect(tools.generate_image.inputSchema.properties).not.toHaveProperty("skip_estimate");
  expect((await run("generate_image", { ...IMAGE, skip_estimate: true })).error.code).toBe(
    "quote_required",
  );
  expect((await run("compare_models", { type: "image", input: IMAGE.input })).text).toContain(
    "expires_at",
  );
  const local = [
    await run("upload_file", { file_path: "/photos/cup.png" }),
    await run("estimate_cost", {
      model: "kling-v3-image-to-video",
      input: { prompt: "a", image_start: "/photos/cup.png" },
    }),
  ];
  for (const { text } of local) expect(text).toMatch(/must (first )?allow a folder/);
});

test("a thumbnail that is too large is left out, and a listed task has its own", async () => {
  const sizes = [200_000, 1000];
  const thumbnail = async (picture) => new Blob([picture, new Uint8Array(sizes.shift())]);
  const { run } = setup({}, { thumbnail });
  const { task_id, content } = await run("generate_image", IMAGE);
  expect(content.at(-1).type).toBe("resource_link");
  expect((await run("list_tasks", { task_ids: [task_id] })).content.at(-1)).toMatchObject({
    type: "image",
    mimeType: "image/png",
  });
});
