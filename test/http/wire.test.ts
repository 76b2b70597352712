// Requests and answers as the service's documentation gives them. Nothing here comes from the sandbox.
import { EvoLink } from "evolink-sdk";
import { http } from "msw";
import { setupServer } from "msw/node";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { failure, KEY, png } from "../support/setup.js";

const API = "https://api.evolink.test";
const FILES = "https://files-api.evolink.test";
const ID = "task-unified-1790000000-k3v9x2ab";
const ACCEPTED = `{"id":"${ID}","object":"image.generation.task","type":"image","model":"z-image-turbo","created":1790000000,"status":"pending","progress":0,"task_info":{"can_cancel":true,"estimated_time":30},"usage":{"billing_rule":"per_call","credits_reserved":1.36,"user_group":"default"}}`;
const BATCH = `{"code":200,"data":[{"id":"${ID}","status":"completed","results":["https://cdn.example.com/1.png"],"usage":{"credits_used":1.36}}]}`;
const UPLOADED = `{"success":true,"code":200,"msg":"ok","data":{"file_id":"file_9f2c","file_name":"cup.png","original_name":"cup.png","file_size":48211,"mime_type":"image/png","upload_path":"photos","file_url":"https://files.example.com/photos/cup.png","download_url":"https://files.example.com/api/v1/files/download/file_9f2c","upload_time":"2026-11-01T18:00:00+08:00","expires_at":"2026-11-04T18:00:00+08:00"}}`;
const meta = (scope) =>
  `{"schema_version":"2","catalog_version":"cat_0a1b","pricing_version":"prc_2c3d","price_scope":"${scope}","currency":"USD","exchange_rate_version":"pricing-fx/v1:USD-CNY=6.8","updated_at":"2026-11-01T10:00:31.123456789Z","fresh_until":"2026-11-01T10:05:00Z"}`;
const RULE = `{"model_id":"z-image-turbo","product_id":"z-image","operation":"text_to_image","modality":"image","lifecycle":"active","pricing_status":"available","settlement_basis":"request_only","policy_version":1,"policy_source":"published","components":[{"id":"image","role":"output_image","dimension":"image","unit":"image","billing_unit_size":1,"display_unit_size":1,"sku_id":"s1","rate":{"uc":"13600","credits":"1.36","cny":"0.136","usd":"0.02"},"minimum_charge":{"uc":"0","credits":"0","cny":"0","usd":"0"},"billing_rule":"per_call","pricing_status":"available","quantity_rule":{"op":"constant","value":"1"},"rounding":{"point":"per_component_subtotal","mode":"half_up"},"tiers":[]}]}`;
const REQUEST = { model: "z-image-turbo", input: { prompt: "a paper lighthouse" } };
const UNPRICED = { ...REQUEST, skip_estimate: true };

const server = setupServer();
beforeAll(() => server.listen({ onUnhandledRequest: "error" }));
afterEach(() => server.resetHandlers());
afterAll(() => server.close());

const client = (options) =>
  new EvoLink({ apiKey: KEY, baseUrl: API, filesBaseUrl: FILES, maxRetries: 0, ...options });

/** Answers a route with literal text, and gives the list of requests that reach it. */
function answer(method, url, body, init) {
  const seen = [];
  server.use(
    http[method](url, async ({ request }) => {
      const form =
        request.headers.get("content-type")?.startsWith("multipart") &&
        (await request.clone().formData());
      seen.push({
        url: request.url,
        headers: Object.fromEntries(request.headers),
        body: await request.text(),
        form,
      });
      return new Response(body, init);
    }),
  );
  return seen;
}

describe("submit", () => {
  test("the body is flat, and no argument of the SDK is in it", async () => {
    answer(
      "get",
      `${API}/v1/pricing-rules/z-image-turbo`,
      `{"meta":${meta("account")},"model":${RULE}}`,
    );
    const seen = answer("post", `${API}/v1/images/generations`, ACCEPTED);
    const submission = await client().tasks.submit({
      ...REQUEST,
      client_request_id: "order-2041-attempt-01",
      max_cost_usd: 1,
      media_seconds: 3,
    });

    expect(seen).toMatchObject([
      { body: '{"model":"z-image-turbo","prompt":"a paper lighthouse"}' },
    ]);
    expect(seen[0].headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      "idempotency-key": "order-2041-attempt-01",
      "content-type": "application/json",
      accept: "application/json",
      "user-agent": "evolink-sdk",
    });
    expect(submission).toMatchObject({
      task_id: ID,
      replayed: false,
      reserved: { uc: "13600", credits: "1.36", usd: "0.02" },
    });
  });

  test.each([
    ["videos", "minimax-hailuo-02", "MiniMax-Hailuo-02"],
    ["audios", "qwen-audio-3.1-tts-flash", "qwen-audio-3.1-tts-flash"],
  ])(
    "%s have their own route, and the model is sent in its own case",
    async (route, model, canonical) => {
      const seen = answer("post", `${API}/v1/${route}/generations`, `{"id":"${ID}"}`, {
        headers: { "Idempotency-Replayed": "true" },
      });
      const request = {
        model,
        input: { prompt: "a" },
        skip_estimate: true,
        callback_url: "https://example.com/done",
      };
      expect(await client().tasks.submit(request)).toMatchObject({
        task_id: ID,
        replayed: true,
        reserved: null,
      });
      expect(seen[0].body).toBe(
        `{"callback_url":"https://example.com/done","model":"${canonical}","prompt":"a"}`,
      );
      expect(seen[0].headers["idempotency-key"]).toMatch(/^run_[0-9a-f]{32}$/);
    },
  );

  test("a model that nothing knows needs its type, and is sent with a warning", async () => {
    answer("get", `${API}/v1/catalog/models`, '{"models":[]}');
    const seen = answer("post", `${API}/v1/videos/generations`, ACCEPTED);
    const request = { model: "Next-Year-1", input: { anything: 1 }, skip_estimate: true };
    expect((await failure(client().tasks.submit(request))).message).toContain("pass its type");
    expect((await client().tasks.submit({ ...request, type: "video" })).warnings).toEqual([
      expect.stringContaining("not checked"),
    ]);
    expect(seen).toMatchObject([{ body: '{"anything":1,"model":"Next-Year-1"}' }]);
  });

  test("a redirect is not followed", async () => {
    answer("post", `${API}/v1/images/generations`, null, {
      status: 307,
      headers: { location: `${API}/elsewhere` },
    });
    const elsewhere = answer("post", `${API}/elsewhere`, ACCEPTED);
    expect((await failure(client().tasks.submit(UNPRICED))).charge).toBe("possible");
    expect(elsewhere).toEqual([]);
  });
});

describe("errors", () => {
  test("the usual envelope keeps its details", async () => {
    const body = `{"error":{"code":"insufficient_quota","type":"insufficient_quota","message":"Balance too low. (request id: req_01)","request_id":"req_01","estimated_credits":13.6,"account_balance_credits":2.5,"action_url":"/dashboard/credits"}}`;
    answer("post", `${API}/v1/images/generations`, body, {
      status: 402,
      headers: { "X-Request-Id": "other" },
    });
    expect((await failure(client().tasks.submit(UNPRICED))).toJSON()).toMatchObject({
      name: "ApiError",
      status: 402,
      code: "insufficient_quota",
      request_id: "req_01",
      details: {
        estimated_credits: 13.6,
        account_balance_credits: 2.5,
        action_url: "https://evolink.ai/dashboard/credits",
      },
    });
  });

  const CODES = [
    [
      402,
      "none",
      "same_id",
      "insufficient_quota insufficient_user_quota quota_not_enough account_balance_insufficient insufficient_token_quota key_quota_exhausted token_daily_quota_exceeded key_daily_quota_exhausted",
    ],
    [
      401,
      "none",
      "same_id",
      "KEY_DISABLED key_expired user_disabled unauthorized invalid_token connection_not_found connection_revoked session_inactive session_expired mcp_token_invalid",
    ],
    [
      403,
      "none",
      "same_id",
      "mcp_scope_missing mcp_paused mcp_key_expired mcp_service_unauthorized mcp_connection_required mcp_route_not_allowed",
    ],
    [
      503,
      "none",
      "same_id",
      "mcp_channel_disabled agent_session_unavailable mcp_connection_create_failed",
    ],
    [429, "none", "same_id", "rate_limit_exceeded"],
    [400, "none", "same_id", "invalid_workflow"],
    [403, "none", "new_id", "key_model_not_allowed model_access_denied ip_restricted"],
    [
      400,
      "none",
      "new_id",
      "invalid_request invalid_parameters invalid_parameter invalid_media_url content_policy_violation content_filter sensitive_content moderation_blocked input_moderation_failed",
    ],
    [413, "none", "new_id", "too_large"],
    [409, "possible", "reconcile", "idempotency_conflict"],
    [409, "possible", "same_id", "paid_outcome_unknown"],
    [400, "possible", "same_id", "no_available_channel model_unavailable channel_selection_failed"],
    [500, "possible", "same_id", "internal_error service_unavailable never_heard_of"],
  ].flatMap(([status, charge, retry, codes]) =>
    codes.split(" ").map((code) => [status, code, charge, retry]),
  );

  test.each(CODES)(
    "a submit answered %i %s has charge %s and retry %s",
    async (status, code, charge, retry) => {
      answer(
        "post",
        `${API}/v1/images/generations`,
        `{"error":{"code":"${code}","message":"No.","type":"evo_api_error"}}`,
        { status },
      );
      const error = await failure(client().tasks.submit(UNPRICED));
      expect(error).toMatchObject({
        charge,
        retry,
        name: charge === "none" || retry === "reconcile" ? "ApiError" : "OutcomeUnknownError",
      });
      expect((error.cause ?? error).code).toBe(code.toLowerCase());
    },
  );

  test.each([
    [200, '{"success":false,"message":"Key is off"}', "request_failed", "Key is off"],
    [
      401,
      '{"error":"invalid_token","error_description":"It expired"}',
      "invalid_token",
      "It expired",
    ],
    [
      404,
      '{"error":{"code":"","param":"","message":"Invalid URL (GET /v1/credits)"}}',
      "http_404",
      "Invalid URL",
    ],
    [502, "<html>Bad gateway</html>", "http_502", "502"],
    [503, "", "service_unavailable", "503"],
    [200, "<html></html>", "invalid_response", "not JSON"],
  ])("%i %s becomes %s", async (status, body, code, words) => {
    answer("get", `${API}/v1/credits`, body, {
      status,
      headers: { "X-Oneapi-Request-Id": "req_02" },
    });
    const error = await failure(client().account.balance());
    expect(error).toMatchObject({
      name: "ApiError",
      status,
      code,
      charge: "none",
      request_id: "req_02",
    });
    expect(error.message).toContain(words);
  });

  test.each([
    [40001, "file_too_large"],
    [40002, "file_type_refused"],
    [40003, "file_quota_exceeded"],
    [40004, "source_not_fetchable"],
    [50001, "storage_error"],
  ])("the files host's %i, sent with 200, becomes %s", async (number, code) => {
    answer(
      "post",
      `${FILES}/api/v1/files/upload/url`,
      `{"success":false,"code":${number},"msg":"Not now"}`,
    );
    const error = await failure(client().files.upload("https://example.com/cup.png"));
    expect(error).toMatchObject({ code, message: expect.stringContaining("Not now") });
  });
});

describe("tasks", () => {
  const read = (body) => {
    const { id } = JSON.parse(body);
    answer("get", `${API}/v1/tasks/${id}`, body);
    return client().tasks.get(id);
  };

  test("a video", async () => {
    expect(
      await read(
        `{"id":"task-unified-1790000100-p7q2m5cd","object":"video.generation.task","type":"video","model":"seedance-2.0-text-to-video","created":1790000100,"status":"completed","progress":100,"duration":184,"results":["https://cdn.example.com/v.mp4"],"result_data":[{"url":"https://cdn.example.com/v.mp4"}],"task_info":{"can_cancel":false},"usage":{"credits_used":34,"cost":{"credits":34,"usd":0.5,"cny":3.4}}}`,
      ),
    ).toEqual({
      id: "task-unified-1790000100-p7q2m5cd",
      status: "completed",
      model: "seedance-2.0-text-to-video",
      type: "video",
      progress: 100,
      created_at: 1790000100,
      results: [{ url: "https://cdn.example.com/v.mp4", kind: "video" }],
      result_data: [{ url: "https://cdn.example.com/v.mp4" }],
      reserved: null,
      cost: { uc: "340000", credits: "34", usd: "0.5" },
      error: null,
      duration: 184,
      estimated_time: null,
      billing: null,
    });
  });

  test("a song has its title and its cover, and no cost is not a cost of zero", async () => {
    const task = await read(
      `{"id":"task-unified-1790000200-s1t8u4ef","type":"audio","model":"suno-v5-beta","status":"completed","progress":100,"results":["https://cdn.example.com/a.mp3"],"result_data":[{"result_id":"0b6f2c1e-7d41-4c55-9a10-3e8f5d2a7b90","title":"Low Tide","tags":"ambient, slow","duration":131,"audio_url":"https://cdn.example.com/a.mp3","image_url":"https://cdn.example.com/a.jpg"}]}`,
    );
    expect(task).toMatchObject({
      cost: null,
      results: [{ kind: "audio", title: "Low Tide" }, { kind: "image" }],
    });
  });

  test("a failed task is read, and a wait for it throws", async () => {
    const task = await read(
      `{"id":"task-unified-1790000300-w6y3z9gh","object":"image.generation.task","model":"gpt-image-2","status":"failed","progress":0,"error":{"code":"content_policy_violation","message":"Blocked.","type":"task_error"}}`,
    );
    expect(await failure(client().tasks.wait(task.id))).toMatchObject({
      name: "TaskFailedError",
      code: "content_policy_violation",
      retry: "new_id",
      task,
    });
  });

  test("an id stays one step of the path", async () => {
    const seen = answer("get", `${API}/v1/tasks/*`, '{"error":{"code":"invalid_task_id"}}', {
      status: 400,
    });
    await failure(client().tasks.get("../credits?x=1#y"));
    expect(seen[0].url).toBe(`${API}/v1/tasks/..%2Fcredits%3Fx%3D1%23y`);
  });

  test("a batch read is matched by id", async () => {
    const seen = answer("post", `${API}/v1/tasks/batch`, BATCH);
    const missing = "task-unified-1790000001-missing0";
    expect(await client().tasks.getMany([ID, missing])).toMatchObject({
      tasks: [{ id: ID, cost: { credits: "1.36" } }],
      missing: [missing],
    });
    expect(seen[0].body).toBe(`{"task_ids":["${ID}","${missing}"]}`);
    expect(seen[0].headers).not.toHaveProperty("idempotency-key");
  });

  test("a list's thin rows are filled in", async () => {
    const seen = answer(
      "get",
      `${API}/v1/tasks`,
      `{"object":"list","total":41,"page":3,"page_size":20,"data":[{"id":"${ID}","model":"z-image-turbo","type":"image","status":"completed","progress":100,"created_at":1790000000,"duration":9,"has_results":true,"result_count":1,"has_error":false,"credits_used":1.36}]}`,
    );
    answer("post", `${API}/v1/tasks/batch`, BATCH);
    expect(
      await client().tasks.list({
        page: 3,
        status: "completed",
        type: "image",
        model: "z-image-turbo",
      }),
    ).toMatchObject({
      total: 41,
      next_page: null,
      last_page: 3,
      tasks: [
        {
          model: "z-image-turbo",
          created_at: 1790000000,
          results: [{ url: "https://cdn.example.com/1.png" }],
        },
      ],
    });
    expect(seen[0].url).toBe(
      `${API}/v1/tasks?page=3&page_size=20&status=completed&type=image&model=z-image-turbo`,
    );
  });
});

test("the balance", async () => {
  answer(
    "get",
    `${API}/v1/credits`,
    `{"success":true,"message":"","data":{"user":{"remaining_credits":812.4051,"used_credits":187.5949},"token":{"remaining_credits":450,"used_credits":50,"unlimited_credits":false,"daily_limit_credits":100,"daily_used_credits":12.5,"reset_timezone":"Asia/Shanghai"}}}`,
  );
  expect(await client().account.balance()).toMatchObject({
    balance: { uc: "8124051", credits: "812.4051" },
    spent: { credits: "187.5949" },
    key: {
      remaining: { credits: "450" },
      daily_limit: { credits: "100" },
      daily_spent: { credits: "12.5" },
      reset_timezone: "Asia/Shanghai",
    },
  });
});

test("the catalog, health and public prices are read without the key, and the key's models with it", async () => {
  const anonymous = [
    answer(
      "get",
      `${API}/v1/catalog/models`,
      `{"meta":{"schema_version":"1","catalog_version":"cat_0a1b","updated_at":"2026-11-01T10:00:00Z","fresh_until":"2026-11-01T10:05:00Z"},"models":[{"model_id":"demo-image-2","display_name":"Demo Image 2","provider":"demo","aliases":["demo-image"],"capabilities":["image"],"protocols":["openai-images"],"lifecycle":"active","deprecates_at":null}]}`,
    ),
    answer(
      "get",
      `${API}/v1/catalog/health`,
      `{"models":[{"model_id":"demo-image-2","status":"available","observed_at":"2026-11-01T10:00:00Z"}]}`,
    ),
    answer(
      "get",
      `${API}/v1/catalog/pricing-rules`,
      `{"meta":${meta("public_default")},"models":[]}`,
    ),
  ];
  const keyed = [
    answer("get", `${API}/v1/models`, `{"data":[{"id":"z-image-turbo"},{"id":"demo-image"}]}`),
    answer(
      "get",
      `${API}/v1/pricing-rules`,
      `{"error":{"code":"","param":"","message":"Invalid URL (GET /v1/pricing-rules)"}}`,
      { status: 404 },
    ),
  ];
  expect((await client().models.search()).models).toMatchObject([
    { id: "demo-image-2", aliases: ["demo-image"], available: true, starting_price: null },
  ]);
  expect(anonymous.map(([request]) => request.headers.authorization)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(keyed.map(([request]) => request.headers.authorization)).toEqual([
    `Bearer ${KEY}`,
    `Bearer ${KEY}`,
  ]);
  expect(anonymous[2][0].url).toBe(`${API}/v1/catalog/pricing-rules?view=full`);
});

test("one model's public rule is read without a key, long past its fresh_until", async () => {
  const seen = answer(
    "get",
    `${API}/v1/catalog/models/z-image-turbo/pricing-rules`,
    `{"meta":${meta("public_default")},"model":${RULE}}`,
  );
  expect(await client({ apiKey: "" }).pricing.estimate(REQUEST)).toMatchObject({
    total: { usd: "0.02" },
    price_scope: "public_default",
    warnings: [],
  });
  expect(seen[0].url).toBe(`${API}/v1/catalog/models/z-image-turbo/pricing-rules?view=full`);
});

describe("files", () => {
  test("by URL and by base64", async () => {
    const byUrl = answer("post", `${FILES}/api/v1/files/upload/url`, UPLOADED);
    const byBase64 = answer("post", `${FILES}/api/v1/files/upload/base64`, UPLOADED);
    expect(
      await client().files.upload("https://example.com/cup.png", { file_name: "cup.png" }),
    ).toMatchObject(JSON.parse(UPLOADED).data);
    await client().files.upload("data:image/png;base64,iVBORw0KGgo=", { upload_path: "photos" });
    expect(byUrl[0].body).toBe('{"file_url":"https://example.com/cup.png","file_name":"cup.png"}');
    expect(byBase64[0].body).toBe(
      '{"base64_data":"data:image/png;base64,iVBORw0KGgo=","upload_path":"photos"}',
    );
  });

  test("by stream, with an upload token in place of an OAuth token", async () => {
    const token = answer(
      "post",
      `${API}/v1/files/upload-token`,
      '{"upload_token":"evup_example","expires_at":1790000060}',
    );
    const seen = answer("post", `${FILES}/api/v1/files/upload/stream`, UPLOADED);
    await client({ apiKey: "oauth-access-token" }).files.upload(png(), {
      file_name: "cup.png",
      upload_id: "up-3f1c9a7e5b2d4c60",
    });
    expect(token).toMatchObject([
      { body: "", headers: { authorization: "Bearer oauth-access-token" } },
    ]);
    expect(seen[0].headers).toMatchObject({
      authorization: "Bearer evup_example",
      "x-evo-upload-id": "up-3f1c9a7e5b2d4c60",
    });
    expect(Object.fromEntries(seen[0].form)).toMatchObject({
      file_name: "cup.png",
      file: { name: "cup.png", type: "image/png", size: 10 },
    });
  });

  test("a receipt, and the lack of one", async () => {
    answer(
      "get",
      `${FILES}/api/v1/files/upload-receipts/up-3f1c9a7e5b2d4c60`,
      `{"success":true,"data":{"upload_id":"up-3f1c9a7e5b2d4c60","state":"done","result_verified":true,"file":{"file_id":"file_9f2c","file_name":"cup.png","file_size":48211,"mime_type":"image/png","file_url":"https://files.example.com/photos/cup.png","expires_at":"2026-11-04T18:00:00+08:00"}}}`,
    );
    answer("get", `${FILES}/api/v1/files/upload-receipts/other`, "", { status: 405 });
    expect(await client().files.receipt("up-3f1c9a7e5b2d4c60")).toMatchObject({
      state: "done",
      file: { file_id: "file_9f2c" },
    });
    expect(await client().files.receipt("other")).toEqual({
      upload_id: "other",
      state: "outcome_unknown",
    });
  });

  test("quota, list and delete", async () => {
    answer(
      "get",
      `${FILES}/api/v1/files/quota`,
      '{"success":true,"code":200,"data":{"user_group":"default","used_files":12,"max_files":2000,"remain_files":1988,"is_custom":false,"quota_reason":""}}',
    );
    const listed = answer(
      "get",
      `${FILES}/api/v1/files/list`,
      '{"success":true,"code":200,"msg":"ok","data":{"total":1,"files":[{"file_id":"file_9f2c","file_name":"cup.png","file_size":48211,"upload_time":"2026-11-01T18:00:00+08:00"}]}}',
    );
    const deleted = answer(
      "delete",
      `${FILES}/api/v1/files/file_9f2c`,
      '{"success":true,"code":200,"msg":"ok"}',
    );
    expect(await client().files.quota()).toMatchObject({ remain_files: 1988 });
    expect(await client().files.list()).toMatchObject({
      total: 1,
      files: [{ file_id: "file_9f2c" }],
    });
    await client().files.delete("file_9f2c");
    expect(listed[0].url).toBe(`${FILES}/api/v1/files/list?page=1&pageSize=20`);
    expect(deleted).toHaveLength(1);
  });
});
