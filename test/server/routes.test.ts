// The handler's answers on the wire, and how long a user's files last.
import { hash } from "node:crypto";
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { down, wrapJournal } from "../support/journals.js";
import { mp4 } from "../support/media.js";
import { failure, HOUR, png, withMembers } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";

const HEADERS = { "x-user": "ann", "x-evolink-client": "1", "content-type": "application/json" };
const CUP = { id: "one", offer: "picture", input: { prompt: "a cup" } };
const NO_FILE = [
  { field: "image_start", message: expect.stringContaining("Is not one of your files") },
];

async function ask(handler, path, body, headers) {
  const init =
    body === undefined
      ? {}
      : { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) };
  const response = await handler(
    new Request(`https://shop.example.com${path}`, {
      ...init,
      headers: { ...HEADERS, ...headers },
    }),
  );
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  return { status: response.status, ...JSON.parse((await response.text()) || "{}") };
}

const refusal = (status, code, message, ...problems) => ({
  status,
  error: { code, message, problems },
});
const badBody = (message) =>
  refusal(400, "invalid_input", `body: ${message}`, { field: "body", message });
const NOT_JSON = badBody("Must be a JSON object, sent as application/json.");

test.each([
  [
    "/other/form?offer=clip",
    undefined,
    {},
    refusal(404, "not_found", expect.stringContaining('basePath is "/api/media"')),
  ],
  ["/api/media/start", undefined, {}, refusal(404, "not_found", "There is no such route.")],
  ["/api/media/job?id=none", undefined, {}, refusal(404, "not_found", "There is no such job.")],
  [
    "/api/media/form?offer=song",
    undefined,
    {},
    refusal(404, "not_found", "There is no such offer.", {
      field: "offer",
      message: "Is unknown.",
    }),
  ],
  ["/api/media/jobs", undefined, { "x-user": "" }, refusal(401, "unauthorized", "Sign in first.")],
  [
    "/api/media/jobs",
    undefined,
    { "x-user": "a".repeat(512) },
    { status: 200, jobs: [], next_cursor: null },
  ],
  [
    "/api/media/jobs",
    undefined,
    { "x-user": "a".repeat(513) },
    refusal(503, "unavailable", "The service is not available. Try again."),
  ],
  ["/api/media/start", CUP, { "content-type": "text/plain; application/json" }, NOT_JSON],
  ["/api/media/start", [CUP], {}, NOT_JSON],
  ["/api/media/start", " ".repeat(100_001), {}, badBody("Must be at most 100000 bytes.")],
  ["/api/media/callback", "no JSON", {}, { status: 400 }],
  ["/api/media/callback", { id: "task-unknown" }, {}, { status: 204 }],
])("%s (case %#)", async (path, body, headers, expected) => {
  expect(await ask(shopSetup().handler, path, body, headers)).toEqual(expected);
});

test.each(["/form", "/job", `/job?id=${"a".repeat(101)}`, "/jobs?cursor=%00"])(
  "%s names the field at fault",
  async (path) => {
    const { status, error } = await ask(shopSetup().handler, `/api/media${path}`);
    expect([status, error.problems[0].field]).toEqual([
      400,
      expect.stringMatching(/^(offer|id|cursor)$/),
    ]);
  },
);

test("a conflict, a risen price and a limit each have their status and their words", async () => {
  const { handler } = shopSetup({ taskSeconds: 60 }, { limits: { openJobs: 1 } });
  const start = (more) => ask(handler, "/api/media/start", { ...CUP, ...more });
  const { price } = await start();
  const conflict = "This id was used for something else.";
  expect([
    await start({ input: { prompt: "a jug" } }),
    await start({ id: "two", price: price - 1 }),
    await start({ id: "two", price }),
  ]).toEqual([
    refusal(409, "idempotency_conflict", conflict, { field: "id", message: conflict }),
    refusal(409, "price_changed", `The price is now ${price}.`, {
      field: "price",
      message: `Is now ${price}.`,
    }),
    refusal(429, "limit_reached", "You have too many jobs at once. Wait for one to end."),
  ]);
  expect(await start({ input: { ...CUP.input, aspect_ratio: null } })).toMatchObject({
    status: 200,
    id: "one",
  });
  expect((await start({ offer: "clip" })).status).toBe(409);
});

test("basePath may be left out or end in slashes, and a user may be a number", async () => {
  const { open } = shopSetup();
  expect((await ask(open({ basePath: undefined, user: () => 0 }), "/jobs")).status).toBe(200);
  expect((await ask(open({ basePath: "/a//" }), "/a/jobs")).status).toBe(200);
  expect((await ask(open({ basePath: "/a" }), "/b/jobs")).status).toBe(404);
  expect(() => open({ basePath: "a/" })).toThrow("basePath: Must begin with /");
});

test.each([
  [{ user: () => ({ id: "ann" }) }, /user function must give an id/],
  [{ price: () => Number.NaN }, /price function gave NaN/],
  [{ price: () => -1 }, /price function gave -1/],
  [{ budgets: () => [{ id: "mine" }] }, /budgets\[0\]\.limit_usd/],
])(
  "a mistake of the app's sells nothing, and only the app is told (case %#)",
  async (options, message) => {
    const { as, errors, sandbox } = shopSetup({}, options);
    expect((await failure(as("ann").start("picture", CUP.input))).code).toBe("unavailable");
    expect([errors[0].message, sandbox.ledger]).toEqual([expect.stringMatching(message), []]);
  },
);

test("the app is told the offer and the user, and a price may be 0", async () => {
  const sales = [];
  const { as, jobs } = shopSetup({}, { price: (sale) => sales.push(sale) && 0 });
  expect((await as("ann").start("picture", CUP.input)).price).toBe(0);
  expect(sales).toMatchObject([{ offer: "picture", user: "ann" }]);
  expect((await jobs.list()).jobs[0].metadata).toEqual({
    user: "ann",
    offer: "picture",
    price: "0",
  });
});

test("while prices cannot be read, a form is not blamed", async () => {
  const { as, sandbox } = shopSetup();
  sandbox.outage(HOUR);
  expect((await failure(as("ann").price("picture", CUP.input))).code).toBe("unavailable");
});

test("settings above the cap, and settings with no price, are each named", async () => {
  const api = shopSetup({ priceFactor: 2 }).as("ann");
  expect((await api.price("clip", { prompt: "a", duration: 15 })).problems).toEqual([
    { field: "duration", message: "These settings cost more than this offer allows." },
  ]);
  const unpriced = await failure(
    api.start("search", { prompt: "a", "model_params.web_search": true }),
  );
  expect(unpriced.problems).toEqual([
    { field: "model_params.web_search", message: "These settings have no price." },
  ]);
  const dear = shopSetup({ priceFactor: 1000 }).as("ann");
  expect((await dear.price("picture", CUP.input)).problems).toMatchObject([{ field: "input" }]);
});

test("a callback that the journal cannot take is a 503, so that the service calls again", async () => {
  const { handler, errors } = shopSetup({}, {}, {}, { journal: wrapJournal(down) });
  expect([await ask(handler, "/api/media/callback", { id: "task-1" }), errors.length]).toEqual([
    { status: 503 },
    1,
  ]);
});

test("a job has exactly the public members, and jobs come twenty to a page", async () => {
  const { as, clock, sandbox } = shopSetup({}, { limits: { openJobs: 30 } });
  const api = as("ann");
  const created_at = Math.floor(clock.now() / 1000);
  await api.start("picture", CUP.input, { id: "first" });
  const job = await api.get("first");
  expect(job).toEqual({
    id: "first",
    offer: "picture",
    state: "completed",
    input: CUP.input,
    price: expect.any(Number),
    progress: 100,
    steps: null,
    error: null,
    results: [
      {
        url: expect.stringContaining(sandbox.ledger[0].task_id),
        kind: "image",
        file_id: "result:0:first",
      },
    ],
    created_at: expect.closeTo(created_at, -1),
  });
  await clock.sleep(1000);
  for (let id = 0; id < 20; id++) await api.start("picture", CUP.input, { id: `${id}` });
  const page = await api.list();
  expect([page.jobs.length, (await api.list({ cursor: page.next_cursor })).jobs]).toEqual([
    20,
    [job],
  ]);
});

describe("files", () => {
  const picture = (seed) => new Blob([png(seed)]);
  const problemsWith = async (api, image_start) =>
    (await api.price("clip", { image_start })).problems;

  test("an upload is described, is sent once in a day, and lasts 70 hours", async () => {
    const { as, sandbox, sent } = shopSetup();
    const api = as("ann");
    expect(await api.upload(await mp4(3))).toEqual({
      file_id: expect.stringMatching(/^upload:[\da-f]{40}$/),
      mime_type: "video/mp4",
      seconds: 3,
      width: 1280,
      height: 720,
    });
    const file = await api.upload(picture());
    expect(file).toMatchObject({
      mime_type: "image/png",
      seconds: null,
      width: null,
      height: null,
    });
    const uploadsAfter = async (hours) => {
      sandbox.advance(hours * HOUR);
      expect(await api.upload(picture())).toEqual(file);
      return sent("upload").length;
    };
    expect([await uploadsAfter(23), await uploadsAfter(2)]).toEqual([2, 3]);
    sandbox.advance(69 * HOUR);
    expect(await problemsWith(api, file.file_id)).toEqual([]);
    sandbox.advance(2 * HOUR);
    expect(await problemsWith(api, file.file_id)).toEqual(NO_FILE);
  });

  test("an upload that fails takes no place in the day's count, which starts afresh the next day", async () => {
    const { as, sandbox } = shopSetup({}, { limits: { uploadsPerDay: 1 } }, {}, { maxRetries: 0 });
    sandbox.advance(24 * HOUR - (sandbox.clock.now() % (24 * HOUR)));
    const api = as("ann");
    sandbox.inject("upload", "server_error_before");
    expect((await failure(api.upload(picture(1)))).code).toBe("unavailable");
    await api.upload(picture(2));
    sandbox.advance(HOUR);
    expect(await failure(api.upload(picture(1)))).toMatchObject({
      code: "limit_reached",
      message: expect.stringContaining("as a day allows"),
    });
    await as("bob").upload(picture(1));
    sandbox.advance(24 * HOUR);
    expect((await api.upload(picture(1))).mime_type).toBe("image/png");
  });

  test("what is too large, or is no media, is refused", async () => {
    const { as, handler } = shopSetup({}, { limits: { uploadBytes: 10 } });
    await as("ann").upload(picture());
    const message = "Must be at most 10 bytes.";
    const tooLarge = refusal(413, "file_too_large", `The file is too large. ${message}`, {
      field: "file",
      message,
    });
    expect(await ask(handler, "/api/media/upload", "x".repeat(11))).toEqual(tooLarge);
    expect(await ask(handler, "/api/media/upload", "x", { "content-length": "11" })).toEqual(
      tooLarge,
    );
    expect(
      await ask(handler, "/api/media/upload", "x".repeat(10), { "content-length": "10" }),
    ).toMatchObject({
      status: 400,
      error: { problems: [{ field: "file", message: expect.stringContaining("JPEG") }] },
    });
  });

  test.each([
    ["https://cdn.example.com/a.png", []],
    ["/files/a.png", NO_FILE],
  ])(
    "a result is used by its own link for 22 hours, and then by its copy at %s",
    async (stored, later) => {
      const { as, sandbox, syncEvery } = shopSetup(
        {},
        {},
        {},
        { journal: memoryJournal(), store: () => stored },
      );
      const api = as("ann");
      await api.start("picture", CUP.input, { id: "first" });
      await syncEvery(21 * HOUR);
      const [{ url, file_id }] = (await api.get("first")).results;
      await api.start("clip", { prompt: "a", image_start: file_id });
      expect([url, sandbox.ledger[1].input.image_start]).toEqual([
        stored,
        expect.stringContaining("/results/"),
      ]);
      for (const other of ["result:1:first", "result:0:second", `x${file_id}`])
        expect(await problemsWith(api, other)).toEqual(NO_FILE);
      sandbox.advance(2 * HOUR);
      sandbox.advance(2 * HOUR);
      expect(
        (await api.start("clip", { prompt: "b", image_start: file_id }).catch((error) => error))
          .problems ?? [],
      ).toEqual(later);
    },
  );

  test("an image result is used as the service has linked it, and is not measured", async () => {
    const probed = [];
    const probe = async (file) => probed.push(file) && {};
    const { as, sandbox } = shopSetup({}, {}, {}, { probe, baseUrl: "http://localhost:4010" });
    const api = as("ann");
    await api.start("picture", CUP.input, { id: "first" });
    const [{ url, file_id }] = (await api.get("first")).results;
    await api.start("clip", { prompt: "a", image_start: file_id });
    expect([sandbox.ledger[1].input.image_start, probed]).toEqual([url, []]);
  });

  test("a video result is priced by its measured length", async () => {
    const probe = async () => ({
      mime_type: "video/mp4",
      bytes: 1,
      seconds: 7,
      width: 1280,
      height: 720,
    });
    const api = shopSetup({}, { price: ({ estimate }) => Number(estimate.uc) }, {}, { probe }).as(
      "ann",
    );
    await api.start("search", { prompt: "a" }, { id: "first" });
    const [{ file_id }] = (await api.get("first")).results;
    expect(await api.price("edit", { prompt: "b", video_urls: [file_id] })).toEqual({
      price: 12 * 90_000,
      problems: [],
    });
    expect((await problemsWith(api, file_id))[0].message).toBe("Must be a JPEG or PNG picture.");
  });
});

test.each([
  [{ outcome: () => "failed" }, {}, "task_failed", "It could not be made. Try again."],
  [
    { outcome: () => "content_failure" },
    {},
    "content_policy_violation",
    "The content was not allowed. Change the text or the files.",
  ],
  [
    {},
    { budgets: () => [{ id: "ann", limit_usd: 0 }] },
    "limit_reached",
    "You have reached a spending limit. Try again later.",
  ],
])("a failed job tells its user what to do (case %#)", async (settings, options, code, message) => {
  const api = shopSetup(settings, options).as("ann");
  await api.start("search", { prompt: "a" }, { id: "first" });
  expect((await api.get("first")).error).toEqual({ code, message });
});

test("a pruned job is shown empty, its result can no longer be used, and one without a price has its offer", async () => {
  const { as, evolink, syncEvery } = shopSetup({}, { price: undefined });
  const api = as("ann");
  await api.start("picture", CUP.input, { id: "first" });
  expect((await syncEvery(HOUR)).metadata).toEqual({ user: "ann", offer: "picture" });
  await evolink.orders.prune({ before: "1m" });
  const { offer, input, results, price } = await api.get("first");
  expect({ offer, input, results, price }).toEqual({
    offer: "picture",
    input: {},
    results: [],
    price: null,
  });
  expect((await api.price("clip", { image_start: "result:0:first" })).problems).toEqual(NO_FILE);
});

test("a job's id follows from its user for good, and one that the app started under such an id is nobody's", async () => {
  const { as, jobs } = shopSetup();
  const api = as("ann");
  await api.start("picture", CUP.input, { id: "first" });
  const [{ id }] = (await jobs.list()).jobs;
  expect(id).toBe(`${hash("sha256", '"ann"').slice(0, 32)}:first`);
  await jobs.start({ id: id.replace("first", "own"), model: "z-image-turbo", input: CUP.input });
  expect(await api.get("own")).toBeNull();
  expect((await api.price("clip", { image_start: "result:0:own" })).problems).toEqual(NO_FILE);
});

test("a refusal names the header that is missing, and every field at fault", async () => {
  const { handler } = shopSetup();
  const bare = await handler(new Request("https://shop.example.com/api/media/jobs"));
  expect((await bare.json()).error.message).toBe("The request lacks the x-evolink-client header.");
  const { error } = await ask(handler, "/api/media/price", {
    offer: "picture",
    input: { a: 1, b: 2 },
    ["x".repeat(200)]: 1,
  });
  expect(error.problems[0].field).toHaveLength(100);
  expect(
    (await ask(handler, "/api/media/start", { ...CUP, input: { a: 1, b: 2 } })).error.message,
  ).toBe("a: Is not a field of this offer. b: Is not a field of this offer.");
});

test("a model's form whose price is partial has none yet", async () => {
  const input = { prompt: "a", "model_params.web_search": true };
  expect(await shopSetup().as("ann").price("search", input)).toEqual({ price: null, problems: [] });
});

test("the eleventh result of a job can be used, though its link does not tell its type", async () => {
  const journal = memoryJournal();
  const { as, sandbox, worker } = shopSetup({}, {}, {}, { journal });
  const api = as("ann");
  await api.start("picture", CUP.input, { id: "first" });
  const results = Array.from({ length: 11 }, (_, at) => `https://example.com/${at}`);
  await worker({ fetch: withMembers(sandbox, { results }) }).sync();
  await api.start("clip", { prompt: "a", image_start: "result:10:first" });
  expect(sandbox.ledger[1].input.image_start).toBe(results[10]);
});
