// What each operation of the test server does to the account. Those not listed here only leave a mark in `effects`.
import { createHash } from "node:crypto";
import reference from "./reference.json" with { type: "json" };

const MIB = 2 ** 20;

export const SECRET = "sk-revealed-0123456789";

export function refuse(code, status, more = {}) {
  throw { error: { code, status, message: `Refused: ${code}`, ...more } };
}

export function createAccount() {
  const state = {
    balance: 100,
    files: new Map(),
    keys: new Map(),
    actions: new Map(),
    tasks: new Map(),
    executions: new Map(),
  };
  const add = (table, prefix, record) => {
    const id = `${prefix}_${table.size + 1}`;
    return table.set(id, Object.assign(record, { id })).get(id);
  };
  const find = (table, id) => table.get(id) ?? refuse("not_found", 404);
  const page = (rows, number = 1, size = 20, name = "pageSize") => ({
    items: rows.slice((number - 1) * size, number * size),
    total: rows.length,
    page: number,
    [name]: size,
  });
  const metadata = ({ chunks: _chunks, bytes: _bytes, ...file }) => file;
  const seal = (file, bytes) =>
    metadata(
      Object.assign(file, {
        bytes,
        size: bytes.length,
        status: "ready",
        sha256: createHash("sha256").update(bytes).digest("hex"),
      }),
    );
  const begin = (file) =>
    add(state.files, "file", {
      ...file,
      status: "uploading",
      sha256: null,
      expires_at: "2030-01-01T00:00:00Z",
      chunks: [],
    });
  const ready = (files = {}) =>
    Object.values(files)
      .flat()
      .map((id) => find(state.files, id).bytes ?? refuse("invalid_file", 400));
  const action = (effect) => ({
    ...add(state.actions, "action", {
      effect,
      status: "pending",
      confirmation_url: `https://console.example.com/confirm/${state.actions.size + 1}`,
      expires_at: "2030-01-01T00:00:00Z",
    }),
  });
  const invoke = ({ files }) => {
    ready(files);
    state.balance -= 1;
    const { id } = add(state.tasks, "task", { looks: 0 });
    return {
      status: 200,
      request_id: `req_${id}`,
      credits_charged: 1,
      content_type: "application/json",
      response: { id },
    };
  };
  const paid = Object.entries(reference.operations).filter(([, { properties }]) => properties.body);

  const handlers = {
    ...Object.fromEntries(paid.map(([name]) => [name, invoke])),
    get_task: ({ task_id }) => ({
      status: 200,
      response: {
        id: task_id,
        status: ++find(state.tasks, task_id).looks < 2 ? "processing" : "completed",
      },
    }),
    get_balance: () => ({ balance: state.balance, key: null }),
    redeem_code: () => {
      state.balance += 10;
      return { credits: 10, redeemed: true };
    },
    list_models: (input) =>
      page(
        Array.from({ length: 60 }, (_, index) => ({ id: `model-${index}` })),
        input.page,
        input.page_size ?? 25,
        "page_size",
      ),

    begin_upload: (input) => metadata(begin(input)),
    upload_chunk: ({ file_id, index, data }) => {
      const { chunks } = find(state.files, file_id);
      const bytes = Buffer.from(data, "base64");
      if (bytes.length > MIB || chunks[index]?.equals(bytes) === false)
        refuse("invalid_chunk", 400);
      chunks[index] = bytes;
      return { file_id, index, received: true };
    },
    finish_upload: ({ file_id, sha256 }) => {
      const file = find(state.files, file_id);
      const bytes = Buffer.concat(file.chunks.filter(Boolean));
      if (bytes.length !== file.size) refuse("invalid_size", 400);
      const sealed = seal(file, bytes);
      return sha256 && sha256 !== sealed.sha256 ? refuse("invalid_digest", 400) : sealed;
    },
    get_artifact: ({ file_id, offset, length = MIB }) => {
      const file = find(state.files, file_id);
      if (offset === undefined)
        return { ...metadata(file), download_url: "https://console.example.com/files" };
      return {
        data: file.bytes.subarray(offset, offset + length).toString("base64"),
        offset,
        next_offset: offset + length < file.size ? offset + length : null,
      };
    },
    list_utilities: () => ({ items: reference.utilities.map((id) => ({ id })) }),
    get_utility_schema: ({ utility }) => {
      if (!reference.utilities.includes(utility)) refuse("not_found", 404);
      const multiple = utility.startsWith("batch-");
      const file = {
        name: multiple ? "images" : "image",
        type: "file",
        required: true,
        multiple,
        accept: ["image/png"],
      };
      return {
        fields: utility === "ip-geo" ? [] : [file],
        limits: { max_files: 3, max_file_bytes: MIB },
      };
    },
    run_utility: ({ files }) => ({
      status: 200,
      artifact: seal(
        begin({ name: "out.png", mime_type: "image/png" }),
        Buffer.concat(ready(files)),
      ),
    }),

    create_api_key: (input) => ({ ...add(state.keys, "key", { ...input, status: "active" }) }),
    list_api_keys: (input) => page([...state.keys.values()], input.page, input.pageSize),
    get_api_key: ({ key_id }) => find(state.keys, key_id),
    update_api_key: ({ key_id, ...settings }) => Object.assign(find(state.keys, key_id), settings),
    set_api_key_status: ({ key_id, status }) => Object.assign(find(state.keys, key_id), { status }),
    delete_api_key: ({ key_id }) =>
      Object.assign(find(state.keys, key_id), {
        status: "deleted",
        deletedAt: "2026-11-01T00:00:00Z",
      }),
    start_reveal_key_action: ({ key_id }) => action(find(state.keys, key_id).id),
    reveal_api_key: ({ action_id }) => {
      const approved = find(state.actions, action_id);
      if (approved.status !== "approved") refuse("forbidden", 403);
      approved.status = "completed";
      return { action_id, key_id: approved.effect, key: SECRET };
    },
    start_account_action: ({ kind }) => action(kind),
    cancel_subscription: ({ subscription_no }) => action(subscription_no),
    get_account_action: ({ action_id }) => find(state.actions, action_id),
    list_executions: (input) =>
      page(
        [...state.executions.values()].map(({ id, status }) => ({ id, status })),
        input.page,
        input.page_size,
        "page_size",
      ),
    get_execution: ({ execution_id }) => {
      const { id, status, receipt } =
        [...state.executions.values()].find(({ id }) => id === execution_id) ??
        refuse("not_found", 404);
      return { id, status, receipt };
    },
  };
  return { state, handlers };
}
