import { execFileSync } from "node:child_process";
import { createTools, createUploadRelay } from "evolink-sdk/tools";
import { describe, expect, test, vi } from "vitest";
import { IMAGE, onFakeClock, png, prompts, setup } from "../support/setup.js";

const MIB = 2 ** 20;

function withTools(sandboxOptions, options, relayOptions) {
  const context = setup(sandboxOptions, { maxRetries: 0 });
  const relay = createUploadRelay(context.evolink, {
    baseUrl: "https://mcp.example.com/uploads/",
    ...relayOptions,
  });
  const tools = Object.fromEntries(
    createTools(context.evolink, { relay, ...options }).map((tool) => [tool.name, tool]),
  );
  const run = async (name, args) => {
    const { structuredContent, isError = false } = await tools[name].execute(args);
    return { ...structuredContent, isError };
  };
  return { ...context, relay, tools, run };
}

describe("documented bounds and defaults", () => {
  const text = (length) => "a".repeat(length);
  const between = (least, most, make = (value) => value) => [
    [least, most].map(make),
    [least - 1, most + 1].map(make),
  ];
  const integers = (least, most) => [
    [least, most],
    [least - 1, most + 1, least + 0.5],
  ];
  const upTo = (most, make = text) => [[make(most)], [make(most + 1)]];
  const positive = (most) => [
    [0.001, most],
    [0, most + 0.001],
  ];
  const oneOf = (words) => [words.split(" "), ["other"]];
  const hints = (count) => Object.fromEntries(prompts(count).map(({ prompt }) => [prompt, 1]));
  const age = (length) => `${"1".padStart(length - 1, "0")}h`;
  const MEDIA = oneOf("image video audio");
  const ANY = oneOf("image video audio all");
  const priced = {
    model: between(1, 128, text),
    inputs: between(1, 50, prompts),
    pricing_parameters: upTo(100, hints),
    media_seconds: positive(3600),
  };
  const generate = [
    { model: "m" },
    {
      ...priced,
      prompt: upTo(20_000),
      client_request_id: [
        [text(16), `${text(93)}._-`],
        [text(15), text(97), `${text(16)} `],
      ],
      max_cost_usd: positive(10_000),
      wait_seconds: integers(0, 40),
      skip_estimate: [[true], ["yes"]],
    },
    {},
  ];

  // Tool: [its required arguments, { argument: [allowed values, refused values] }, its defaults].
  const TABLE = {
    search_models: [
      {},
      { type: ANY, query: upTo(100), limit: integers(1, 50), page: integers(1, 100_000) },
      { type: "all", limit: 20, page: 1 },
    ],
    recommend_models: [
      { type: "image" },
      {
        type: [MEDIA[0], ["all"]],
        query: upTo(100),
        references: upTo(3, (count) => Array(count).fill("image")),
        limit: integers(1, 10),
      },
      { references: [], limit: 3 },
    ],
    search_docs: [
      { query: "a" },
      {
        query: [
          ["a", ` ${text(100)} `],
          [" ", text(101)],
        ],
        type: ANY,
        limit: integers(1, 20),
      },
      { type: "all", limit: 5 },
    ],
    get_model: [{ model: "m" }, { model: priced.model }, {}],
    estimate_cost: [
      { model: "m" },
      {
        ...priced,
        pricing_source: oneOf("pricing_rules account public_reference"),
        max_cost_usd: [[], [1]],
      },
      { pricing_source: "pricing_rules" },
    ],
    get_pricing_rules: [
      {},
      {
        model: upTo(100),
        modality: oneOf("text image video audio"),
        lifecycle: oneOf("active preview deprecated"),
        view: oneOf("summary full"),
      },
      { view: "full" },
    ],
    generate_image: generate,
    generate_video: generate,
    generate_audio: generate,
    get_task: [
      { task_id: "task" },
      { task_id: between(4, 128, text), wait_seconds: integers(0, 45) },
      { wait_seconds: 30 },
    ],
    list_tasks: [
      {},
      {
        task_ids: between(1, 50, (count) => Array(count).fill("task")),
        status: oneOf("processing completed failed cancelled"),
        type: MEDIA,
        model: priced.model,
        page: integers(1, 100_000),
        since: upTo(40, age),
        until: upTo(40, age),
        limit: integers(1, 50),
      },
      { limit: 20 },
    ],
    get_task_usage: [
      {},
      { model: priced.model, type: MEDIA, max_pages: integers(1, 20) },
      { since: "30d", max_pages: 5 },
    ],
    check_balance: [{}, { anything: [[], [1]] }, {}],
    prepare_upload: [
      { file_name: "a.png" },
      {
        file_name: [["a b.MP4"], ["a", "a.pdf", "x/a.png"]],
        upload_path: [["a/b"], ["/a", "a/../b"]],
      },
      {},
    ],
    get_upload: [{ upload_id: "a" }, { upload_id: [["a"], [""]] }, {}],
  };

  test.each(Object.keys(TABLE))("%s", async (name) => {
    const [required, bounds, defaults] = TABLE[name];
    const { run, tools } = withTools();
    const isRefused = async (field, value) => {
      const { error } = await run(name, { ...required, [field]: value });
      return error?.code === "invalid_input" && error.problems.some(({ path }) => path === field);
    };
    for (const [field, [allowed, refused]] of Object.entries(bounds)) {
      const verdicts = await Promise.all(
        [...allowed, ...refused].map((value) => isRefused(field, value)),
      );
      expect(verdicts, field).toEqual([...allowed.map(() => false), ...refused.map(() => true)]);
    }
    for (const field of Object.keys(required))
      expect(await isRefused(field, undefined), field).toBe(true);
    const stated = Object.entries(tools[name].inputSchema.properties).filter(
      ([, schema]) => "default" in schema,
    );
    expect(Object.fromEntries(stated.map(([field, schema]) => [field, schema.default]))).toEqual(
      defaults,
    );
  });

  const base64 = (size) => Buffer.concat([png()], size).toString("base64");
  const batch = { model: IMAGE.model, inputs: prompts(1) };
  test.each([
    ["upload_file", { base64_data: base64(MIB), mime_type: "image/png" }, undefined],
    ["upload_file", { base64_data: base64(MIB + 1), mime_type: "image/png" }, "base64_data"],
    ["upload_file", { base64_data: `data:image/png;base64,${base64(10)}` }, undefined],
    ["upload_file", { base64_data: base64(10) }, "mime_type"],
    ["upload_file", {}, "arguments"],
    [
      "upload_file",
      { file_url: "https://example.com/a.png", base64_data: base64(10) },
      "arguments",
    ],
    ["upload_file", { file_path: "/a.png" }, "file_path"],
    ...[
      "http://example.com/a",
      "https://user:word@example.com/a",
      "https://10.0.0.1/a",
      "https://0x7f.1/a",
      "https://[::1]/a",
      "https://printer.local/a",
    ].map((file_url) => ["upload_file", { file_url }, "file_url"]),
    ["generate_image", { ...batch, client_request_id: text(93), wait_seconds: 0 }, undefined],
    ["generate_image", { ...batch, client_request_id: text(94) }, "client_request_id"],
    ["generate_image", { ...batch, wait_seconds: 1 }, "wait_seconds"],
    ["generate_image", { ...batch, ...IMAGE }, "inputs"],
    [
      "generate_image",
      { ...IMAGE, input: { prompt: "a", callback_url: "https://example.com" } },
      "input.callback_url",
    ],
    ["generate_video", IMAGE, "type"],
    ["list_tasks", { task_ids: ["task"], page: 1 }, "page"],
  ])("%s, case %#", async (name, args, path) =>
    expect((await withTools().run(name, args)).error?.problems[0].path).toBe(path),
  );

  test.each([
    ["generate_image", IMAGE, 40],
    ["generate_video", { ...IMAGE, model: "kling-v3-text-to-video" }, 0],
    ["generate_audio", { ...IMAGE, model: "suno-v6" }, 0],
  ])(
    "%s of %j waits %i s by default, and get_task 30",
    onFakeClock(async (name, args, seconds) => {
      const { run } = withTools({ taskSeconds: 600 });
      const from = Date.now();
      const { task_id } = await run(name, args);
      expect(Date.now() - from).toBe(seconds * 1000);
      expect(await run("get_task", { task_id })).toMatchObject({
        isError: false,
        next_step: expect.stringContaining("get_task"),
      });
      expect(Date.now() - from).toBe((seconds + 30) * 1000);
    }),
  );
});

describe("handlers", () => {
  test.each([
    [5, 5000],
    [0, 15_000],
  ])(
    "wait_seconds %i bounds the whole of get_task, though every read stalls",
    onFakeClock(async (wait_seconds, ms) => {
      const { run } = withTools({ faults: () => "stall_after" });
      const from = Date.now();
      expect([
        (await run("get_task", { task_id: "task-unified-1", wait_seconds })).isError,
        Date.now() - from,
      ]).toEqual([true, ms]);
    }),
  );

  test("a made-up id is in every error, and recovers the purchase", async () => {
    const { sandbox, run } = withTools();
    expect((await run("generate_image", { model: 1 })).client_request_id).toMatch(/^run_/);
    sandbox.inject("submit", "drop_after");
    const { client_request_id, error } = await run("generate_image", IMAGE);
    expect(error.charge).toBe("possible");
    expect(await run("generate_image", { ...IMAGE, client_request_id })).toMatchObject({
      replayed: true,
      task_id: sandbox.ledger[0].task_id,
    });
  });

  test("a failed task has its code and a billing note", async () => {
    const { run } = withTools({ outcome: () => "failed" });
    const { task_id, isError } = await run("generate_image", IMAGE);
    expect(isError).toBe(true);
    expect(await run("get_task", { task_id })).toMatchObject({
      error: { code: "service_error" },
      billing_note: expect.stringContaining("not charged"),
    });
  });

  test("an estimate reports bad input, and a balance that falls short", async () => {
    const { run } = withTools({ balanceCredits: 0.1 });
    expect(await run("estimate_cost", { model: IMAGE.model })).toMatchObject({
      input_valid: false,
      problems: [{ path: "input.prompt" }],
    });
    expect((await run("estimate_cost", IMAGE)).warnings).toEqual([
      expect.stringContaining("balance"),
    ]);
  });

  test("an agent can neither skip a required quote nor raise the server's cap", async () => {
    const { sandbox, run } = withTools({}, { requireQuote: true, maxCostUsd: 0.003 });
    const { pricing_quote } = await run("estimate_cost", IMAGE);
    const tries = [
      {},
      { pricing_quote, skip_estimate: true },
      { pricing_quote, max_cost_usd: 100 },
    ];
    const results = await Promise.all(
      tries.map((more) => run("generate_image", { ...IMAGE, ...more })),
    );
    expect([results.map(({ error }) => error.code), sandbox.ledger]).toEqual([
      ["quote_required", "quote_required", "cost_exceeds_cap"],
      [],
    ]);
  });

  test("none throws, whatever it is given and however the service fails", async () => {
    const { tools } = withTools({ faults: () => "drop_before" });
    for (const { execute } of Object.values(tools)) {
      for (const args of ["text", [], { limit: 1n, client_request_id: 1n }])
        expect(await execute(args)).toMatchObject({
          isError: true,
          structuredContent: { next_step: expect.any(String) },
        });
    }
  });
});

describe("the relay", () => {
  const put = (relay, url, body) =>
    relay.handle(new Request(url, { method: "PUT", body, duplex: "half" }));
  const stateOf = async (relay, { upload_id }) => (await relay.status(upload_id)).state;

  test("an address works once, and only with its token", async () => {
    const { relay } = withTools();
    const upload = relay.prepare({ file_name: "a.png" });
    expect([
      (await put(relay, `${upload.upload_url}0`, png())).status,
      await stateOf(relay, upload),
    ]).toEqual([404, "waiting"]);
    const answers = await Promise.all([
      put(relay, upload.upload_url, png()),
      put(relay, upload.upload_url, png()),
      stateOf(relay, upload),
    ]);
    expect([...answers, await stateOf(relay, upload)]).toMatchObject([
      { status: 200 },
      { status: 409 },
      "uploading",
      "done",
    ]);
  });

  test(
    "an address expires after 15 minutes, which frees its place",
    onFakeClock(async () => {
      const { relay } = withTools({}, {}, { maxEntries: 1 });
      const upload = relay.prepare({ file_name: "a.png" });
      expect(() => relay.prepare({ file_name: "b.png" })).toThrow("already open");
      vi.setSystemTime(Date.now() + 15 * 60_000);
      expect([
        (await put(relay, upload.upload_url, png())).status,
        await stateOf(relay, upload),
      ]).toEqual([410, "expired"]);
      relay.prepare({ file_name: "b.png" });
    }),
  );

  test("95 MiB is enforced while reading", async () => {
    const { relay } = withTools();
    const upload = relay.prepare({ file_name: "a.mp4" });
    let pulled = 0;
    const piece = new Uint8Array(MIB);
    const { status } = await put(
      relay,
      upload.upload_url,
      new ReadableStream({ pull: (stream) => stream.enqueue(++pulled && piece) }),
    );
    expect([status, await stateOf(relay, upload), pulled < 100]).toEqual([413, "failed", true]);
  });

  test("a lost answer is outcome_unknown until a receipt settles it", async () => {
    const { sandbox, relay } = withTools({ quirks: { receipts: "nobody" } });
    const upload = relay.prepare({ file_name: "a.png" });
    sandbox.inject("upload", "drop_after");
    await put(relay, upload.upload_url, png());
    expect(await stateOf(relay, upload)).toBe("outcome_unknown");
    sandbox.quirks.receipts = "anyone";
    expect(await stateOf(relay, upload)).toBe("done");
  });

  test.skipIf(process.platform === "win32")("a file name in the command stays text", () => {
    const file_name = "-o it's $(echo x) `echo y`; {a,b} *.png";
    const { command } = withTools().relay.prepare({ file_name });
    const words = execFileSync("sh", ["-c", `curl() { printf '%s\\n' "$@"; }; ${command}`], {
      encoding: "utf8",
    });
    expect(words.split("\n").slice(1, 4)).toEqual(["--globoff", "--upload-file", `./${file_name}`]);
  });
});
