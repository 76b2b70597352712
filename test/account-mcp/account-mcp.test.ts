import { createHash, randomBytes } from "node:crypto";
import { inspect } from "node:util";
import { AccountMcpClient } from "evolink-sdk/account-mcp";
import { describe, expect, test } from "vitest";
import { refuse, SECRET } from "../support/account/effects.js";
import { OPERATIONS, startAccountService, UTILITIES } from "../support/account/server.js";
import { collect, failure, png } from "../support/setup.js";

const MIB = 2 ** 20;
const AT_LEAST_ONE = {
  update_profile: { name: "a" },
  update_api_key: { contentLoggingEnabled: true },
  update_credit_alert: { emailEnabled: true },
};

async function connected(options) {
  const service = await startAccountService(options);
  return { service, account: new AccountMcpClient(service.connection) };
}

function sample(schema, name) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === "array") return [sample(schema.items)];
  if (schema.format)
    return schema.format === "uuid"
      ? crypto.randomUUID()
      : new Date(Date.now() - (name === "from" ? 1000 : 0)).toISOString();
  if (schema.pattern) return "a".repeat(64);
  if (schema.type === "string")
    return ["image", "webhookUrl"].includes(name) ? "https://example.com/" : "a";
  return { object: {}, boolean: true }[schema.type] ?? 1;
}

function leastInput(name) {
  const { required, properties } = OPERATIONS[name];
  return {
    ...AT_LEAST_ONE[name],
    ...Object.fromEntries(required.map((field) => [field, sample(properties[field], field)])),
  };
}

/** Values on both sides of each of a field's bounds, as [value, is it allowed]. */
function edges(schema, name) {
  const text = (length) => sample(schema, name).slice(0, length).padEnd(length, "A");
  const list = (length) => Array(length).fill(sample(schema.items));
  const around = (bound, step, make = (value) => value) =>
    bound === undefined
      ? []
      : [
          [make(bound), true],
          [make(bound + step), false],
        ];
  const inner = (child, wrap) =>
    child?.type || child?.enum
      ? edges({ ...child, type: [child.type].flat()[0] }).map(([value, fits]) => [
          wrap(value),
          fits,
        ])
      : [];
  // The longest chunk is whole only with its padding.
  const longest = name === "data" ? (length) => `${text(length - 2)}==` : text;
  return [
    [sample(schema, name), true],
    [null, schema.nullable === true],
    ...(schema.enum ?? []).map((value) => [value, true]),
    ...(schema.enum || schema.format || schema.pattern ? [["other", false]] : []),
    ...(schema.type === "integer" ? [[1.5, false]] : []),
    ...(schema.exclusiveMinimum === 0 ? [[0, false]] : []),
    ...around(schema.minimum, -1),
    ...around(schema.maximum, 1),
    ...around(schema.minLength, -1, text),
    ...around(schema.maxLength, 1, longest),
    ...around(schema.minItems, -1, list),
    ...around(schema.maxItems, 1, list),
    ...inner(schema.items, (value) => [value]),
    ...inner(schema.additionalProperties, (value) => ({ field: value })),
  ];
}

test("each of the 62 operations is called with the right envelope, and each write, repeated, takes effect once", async () => {
  const { service, account } = await connected();
  const ids = {
    file_id: "file_1",
    key_id: "key_1",
    action_id: "action_1",
    task_id: "task_1",
    execution_id: "exec_1",
    utility: "ip-geo",
    data: "AA==",
    index: 0,
  };
  const names = await account.available();
  expect(names.toSorted()).toEqual(Object.keys(OPERATIONS).toSorted());
  expect(names).toHaveLength(62);

  const first = [
    "begin_upload",
    "upload_chunk",
    "finish_upload",
    "create_api_key",
    "start_reveal_key_action",
    "chat_completion",
  ];
  for (const name of new Set([...first, ...names])) {
    const input = Object.fromEntries(
      Object.entries(leastInput(name)).map(([field, value]) => [field, ids[field] ?? value]),
    );
    if (name === "reveal_api_key") service.state.actions.get("action_1").status = "approved";
    const result = await account.call(name, input);
    expect(result.outcome, name).toBe(OPERATIONS[name].writes ? "completed" : undefined);
    if (!OPERATIONS[name].writes) continue;
    const { idempotencyKey, execution_id } = result;
    expect(await account.call(name, input, { idempotencyKey })).toEqual({
      outcome: "replayed",
      idempotencyKey,
      execution_id,
      receipt: expect.any(Object),
    });
  }
  expect(service.effects.toSorted()).toEqual(
    names.filter((name) => OPERATIONS[name].writes).toSorted(),
  );
  expect(await account.call("get_balance")).toEqual({ balance: 100 - 10 + 10, key: null });
});

test.each(Object.keys(OPERATIONS))(
  "%s holds every documented bound, on both sides",
  async (name) => {
    const account = new AccountMcpClient({
      callTool: async () => ({ structuredContent: { status: "completed", data: {} } }),
    });
    const fits = (input) =>
      account.call(name, input).then(
        () => true,
        (error) => (error.code === "invalid_input" ? false : error),
      );
    const { properties, required } = OPERATIONS[name];
    expect([
      await fits(leastInput(name)),
      await fits({ ...leastInput(name), page_Size: 1 }),
    ]).toEqual([true, false]);
    for (const field of required)
      expect(await fits({ ...leastInput(name), [field]: undefined }), field).toBe(false);
    for (const [field, schema] of Object.entries(properties)) {
      for (const [value, isAllowed] of edges(schema, field)) {
        expect(
          await fits({ ...leastInput(name), [field]: value }),
          `${field}: ${inspect(value).slice(0, 60)}`,
        ).toBe(isAllowed);
      }
    }
  },
);

describe("writes", () => {
  const CHAT = { body: { model: "m" } };

  test("a lost answer is retried under the same key", async () => {
    const { service, account } = await connected();
    service.trouble = () => (service.calls.length === 1 ? "lose_answer" : undefined);
    expect(await account.call("chat_completion", CHAT)).toMatchObject({
      outcome: "replayed",
      receipt: { request_id: "req_task_1" },
    });
    expect([new Set(service.calls.map(({ key }) => key)).size, service.state.balance]).toEqual([
      1, 99,
    ]);

    service.trouble = () => "lose_answer";
    const error = await failure(account.call("chat_completion", CHAT, { maxRetries: 0 }));
    expect(error).toMatchObject({
      name: "OutcomeUnknownError",
      client_request_id: service.calls.at(-1).key,
    });
  });

  test.each([
    ["pending", "completed"],
    ["unknown", "unknown"],
  ])(
    "one that is %s is settled through get_execution, and never sent again",
    async (state, status) => {
      const { service, account } = await connected();
      service.trouble = (name) => {
        if (name !== "get_execution") return state;
        if (service.calls.length === 3) service.state.executions.get("mine").status = status;
      };
      const result = await account.call("chat_completion", CHAT, { idempotencyKey: "mine" });
      expect(result).toMatchObject({ outcome: `execution_${state}`, execution_id: "exec_1" });
      expect(await account.settle(result)).toMatchObject({
        status,
        receipt: { request_id: "req_task_1" },
      });
      expect(service.calls.filter(({ key }) => key)).toHaveLength(1);
    },
  );

  test.each(
    Object.entries(OPERATIONS).flatMap(([name, { scopes }]) =>
      scopes.map((scope) => [name, scope]),
    ),
  )("%s names the missing scope %s", async (name, scope) => {
    const scopes = OPERATIONS[name].scopes.filter((other) => other !== scope);
    const callTool = async (tool) =>
      tool.name === "get_capabilities"
        ? { structuredContent: { scopes } }
        : {
            isError: true,
            content: [{ type: "text", text: `MCP error -32602: Tool ${tool.name} not found` }],
          };
    expect(
      await failure(new AccountMcpClient({ callTool }).call(name, leastInput(name))),
    ).toMatchObject({
      code: "missing_scope",
      charge: "none",
      details: { missing_scopes: [scope] },
    });
  });

  test("a connection without a scope neither lists its operations nor runs them", async () => {
    const { account } = await connected({ without: ["billing:write"] });
    expect(await account.available()).not.toContain("redeem_code");
    expect((await failure(account.call("redeem_code", { code: "a" }))).message).toContain(
      "billing:write",
    );
  });
});

test("one iterator pages either spelling, and a list without pages", async () => {
  const { account } = await connected();
  for (const title of "abcde") await account.call("create_api_key", { title });
  const lists = [
    account.paginate("list_models"),
    account.paginate("list_api_keys", { pageSize: 2 }),
    account.paginate("list_utilities"),
  ];
  expect((await Promise.all(lists.map(collect))).map(({ length }) => length)).toEqual([60, 5, 32]);
});

describe("whole jobs", () => {
  test("a 20 MiB upload that is interrupted halfway finishes with the right digest, and reads back identical", async () => {
    const { service, account } = await connected();
    const bytes = randomBytes(20 * MIB);
    let resume = null;
    service.trouble = (_name, { input }) => (input.index === 10 ? "lose_answer" : undefined);
    const onProgress = (progress) => {
      resume = JSON.parse(JSON.stringify(progress));
    };
    await failure(account.upload(bytes, { maxRetries: 0, onProgress }));
    expect(resume.chunks_sent).toBe(10);

    service.trouble = () => undefined;
    const file = await new AccountMcpClient(service.connection).upload(bytes, { resume });
    expect(file).toMatchObject({
      status: "ready",
      sha256: createHash("sha256").update(bytes).digest("hex"),
    });
    expect([
      service.state.files.size,
      service.calls.filter(({ name }) => name === "upload_chunk").length,
    ]).toEqual([1, 21]);
    expect(Buffer.concat(await collect(account.readArtifact(file.id))).equals(bytes)).toBe(true);
  });

  test("an upload repeated under its key fills the same file, and a damaged read fails", async () => {
    const { service, account } = await connected();
    const files = [
      await account.upload(png(), { idempotencyKey: "k" }),
      await account.upload(png(), { idempotencyKey: "k" }),
    ];
    expect(files).toMatchObject([
      { id: "file_1", mime_type: "image/png" },
      { id: "file_1", status: "ready" },
    ]);
    service.state.files.get("file_1").bytes[9] ^= 1;
    expect((await failure(collect(account.readArtifact("file_1")))).code).toBe("digest_mismatch");
  });

  test("each of the 32 utilities runs, with its files uploaded", async () => {
    const { service, account } = await connected();
    for (const utility of UTILITIES) {
      const files = utility.startsWith("batch-") ? { images: [png(1), png(2)] } : { image: png() };
      const { data } = await account.runUtility({
        utility,
        files: utility === "ip-geo" ? {} : files,
      });
      expect(data.artifact.size).toBe(
        utility === "ip-geo" ? 0 : Object.values(files).flat().length * 10,
      );
    }
    expect(service.effects.filter((name) => name === "run_utility")).toHaveLength(32);
  });

  const large = (mib) =>
    new Blob(Array(mib).fill(new Blob([new Uint8Array(MIB)])), { type: "image/png" });
  test.each([
    [
      "takes files in: image",
      (account) => account.runUtility({ utility: "image-hash", files: { picture: png() } }),
    ],
    [
      "Takes one file",
      (account) =>
        account.runUtility({ utility: "image-hash", files: { image: [png(1), png(2)] } }),
    ],
    [
      "this takes image/png",
      (account) =>
        account.runUtility({
          utility: "image-hash",
          files: { image: new Blob(["a"], { type: "text/plain" }) },
        }),
    ],
    [
      "limit of 1 MiB",
      (account) => account.runUtility({ utility: "image-hash", files: { image: large(2) } }),
    ],
    [
      "At most 3 files",
      (account) =>
        account.runUtility({ utility: "batch-compress", files: { images: Array(4).fill(png()) } }),
    ],
    ["one mask", (account) => account.editImage({ body: {}, files: { mask: [png(1), png(2)] } })],
    [
      "At most 20 files",
      (account) =>
        account.editImage({
          body: {},
          files: { a: Array(10).fill(png()), b: Array(10).fill(png()), mask: png() },
        }),
    ],
    ["limit of 50 MiB", (account) => account.editImage({ body: {}, files: { image: large(51) } })],
    [
      "limit of 100 MiB",
      (account) => account.editImage({ body: {}, files: { image: Array(3).fill(large(34)) } }),
    ],
    ["limit of 250 MiB", (account) => account.upload(large(251))],
  ])("is refused before any upload: %s", async (words, run) => {
    const { service, account } = await connected();
    expect([(await failure(run(account))).message, service.effects]).toEqual([
      expect.stringContaining(words),
      [],
    ]);
  });

  test("an edit that is repeated under its key is paid once, and its task can be awaited", async () => {
    const { service, account } = await connected();
    const edit = () =>
      account.editImage(
        { body: { model: "m" }, files: { image: png(1), mask: png(2) } },
        { idempotencyKey: "edit-1" },
      );
    const [first, second] = [await edit(), await edit()];
    expect([second.outcome, service.state.balance, service.state.files.size]).toEqual([
      "replayed",
      99,
      2,
    ]);
    expect((await account.waitForTask(first.data.response.id)).response.status).toBe("completed");
  });

  test("a key is revealed once, after approval, and the secret is in no error", async () => {
    const { service, account } = await connected();
    const { data: key } = await account.call("create_api_key", { title: "a" });
    const action = await account.revealKey(key.id);
    expect(action.confirmation_url).toBe("https://console.example.com/confirm/1");
    expect((await failure(action.wait({ timeoutMs: 50 }))).code).toBe("wait_timeout");

    service.state.actions.get(action.action_id).status = "approved";
    service.trouble = (name) =>
      name === "reveal_api_key" && refuse("forbidden", 403, { message: SECRET, key: SECRET });
    expect(inspect(await failure(action.wait()), { depth: null })).not.toContain(SECRET);
    service.trouble = () => undefined;
    expect((await action.wait()).key).toBe(SECRET);
    expect((await failure(action.wait())).code).toBe("secret_already_revealed");
  });

  test("other actions end as the user decides", async () => {
    const { service, account } = await connected();
    const [cancel, remove] = [
      await account.cancelSubscription("sub_1"),
      await account.startAccountAction("delete_account"),
    ];
    service.state.actions.get(cancel.action_id).status = "completed";
    service.state.actions.get(remove.action_id).status = "expired";
    expect([(await cancel.wait()).status, (await failure(remove.wait())).code]).toEqual([
      "completed",
      "action_not_approved",
    ]);
  });
});
