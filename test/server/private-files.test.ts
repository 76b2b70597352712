// Results in a private store, as the handler serves them.
import { folderStore } from "evolink-sdk/node";
import { expect, test, vi } from "vitest";
import { down, privateStore } from "../support/journals.js";
import { failure, HOUR, temporaryFolder, withTasks } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";

/** A shop in which Ann has a completed picture, which is not stored yet. */
async function withPicture(store = folderStore(temporaryFolder()), settings = {}) {
  const later = [];
  const shop = shopSetup(settings, { waitUntil: (work) => later.push(work) }, {}, { store });
  await shop.as("ann").start("picture", { prompt: "a cup" }, { id: "cup" });
  shop.sandbox.advance(10_000);
  const [result] = (await shop.as("ann").get("cup")).results;
  const open = (user, { headers, ...init } = {}) =>
    shop.fetch(result.url, { ...init, headers: { ...(user && { "x-user": user }), ...headers } });
  return { ...shop, result, open, settle: () => Promise.all(later) };
}

test("a file has one address before and after it is stored, which only its owner can open", async () => {
  const { store, files } = privateStore();
  let allow = null;
  const put = (file) => new Promise((resolve) => (allow = resolve)).then(() => store.put(file));
  const { as, open, result, settle, sandbox, ended } = await withPicture({ ...store, put });
  const early = await (await open("ann")).arrayBuffer();
  expect([files.size, ended, early.byteLength > 0]).toEqual([0, [], true]);
  (await vi.waitUntil(() => allow))();
  await settle();
  expect([files.size, ended.length]).toEqual([1, 1]);

  sandbox.advance(48 * HOUR);
  expect((await as("ann").get("cup")).results).toEqual([result]);
  expect(result.url).toMatch(/^\/api\/media\/files\/[\w-]+$/);
  expect(await (await open("ann")).arrayBuffer()).toEqual(early);
  expect([(await open("bob")).status, (await open()).status]).toEqual([404, 401]);
});

test("a file cannot run script or be cached for another, whatever the store says it is", async () => {
  const { store } = privateStore();
  let type = "image/svg+xml";
  const get = () =>
    new Response("<svg><script/></svg>", {
      headers: { "content-type": type, "set-cookie": "a=b" },
    });
  const { open, settle } = await withPicture({ ...store, get });
  await settle();
  const { headers } = await open("ann");
  expect(Object.fromEntries(headers)).toMatchObject({
    "content-type": "image/svg+xml",
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
    "cache-control": "private",
  });
  expect(headers.has("set-cookie")).toBe(false);
  type = "text/html";
  expect((await open("ann")).headers.get("content-type")).toBe("image/png");
});

test("a part of a file can be read, so that a video can be scrubbed", async () => {
  const { open, settle } = await withPicture();
  await settle();
  const size = Number((await open("ann", { method: "HEAD" })).headers.get("content-length"));
  const part = await open("ann", { headers: { range: "bytes=1-3" } });
  expect([part.status, part.headers.get("content-range"), await part.text()]).toEqual([
    206,
    `bytes 1-3/${size}`,
    "PNG",
  ]);
  expect((await open("ann", { headers: { range: `bytes=${size}-` } })).status).toBe(416);
});

test("a store that is down is an outage, and a file that is gone is not found", async () => {
  const { store, files } = privateStore();
  const { open, settle, errors, sandbox } = await withPicture(store);
  await settle();
  sandbox.advance(48 * HOUR);
  files.clear();
  expect((await open("ann")).status).toBe(404);
  store.get = down;
  expect([(await open("ann")).status, errors.length]).toEqual([503, 1]);
});

test("a result that is days old is uploaded from the store when it is bought from, and not for a price", async () => {
  const { as, result, settle, sandbox, sent } = await withPicture();
  await settle();
  sandbox.advance(100 * HOUR);
  const input = { prompt: "it steams", image_start: result.file_id };
  expect([(await as("ann").price("clip", input)).price, sent("upload")]).toEqual([118, []]);
  expect((await as("ann").start("clip", input)).state).toBe("running");
  expect(sent("upload")).toHaveLength(1);
  expect(sandbox.ledger[1].input.image_start).not.toContain("/results/");
});

test("a user deletes only their own job, once it has finished, and its id buys no more", async () => {
  const { store, files } = privateStore();
  const { as, open, settle, sandbox } = await withPicture(store, { taskSeconds: 5 });
  await settle();
  await as("ann").start("picture", { prompt: "a mug" }, { id: "mug" });
  expect(await failure(as("ann").delete("mug"))).toMatchObject({ code: "job_open" });
  expect([await as("bob").delete("cup"), files.size]).toEqual([false, 1]);
  expect([await as("ann").delete("cup"), await as("ann").delete("cup"), files.size]).toEqual([
    true,
    false,
    0,
  ]);
  expect([await as("ann").get("cup"), (await open("ann")).status]).toEqual([null, 404]);
  expect(
    await failure(as("ann").start("picture", { prompt: "a cup" }, { id: "cup" })),
  ).toMatchObject({
    code: "idempotency_conflict",
  });
  expect(sandbox.ledger).toHaveLength(2);
});

test("the host's own waitUntil is preferred, and gets the work that follows an answer", async () => {
  const { store, files } = privateStore();
  const { as, handler, sandbox } = shopSetup({}, { waitUntil: down }, {}, { store });
  const context = {
    kept: [],
    waitUntil(work) {
      this.kept.push(work);
    },
  };
  const fetch = (url, init) =>
    handler(new Request(new URL(url, "https://shop.example.com"), init), context);
  await as("ann").start("picture", { prompt: "a cup" }, { id: "cup" });
  sandbox.advance(10_000);
  await as("ann", { fetch }).get("cup");
  await Promise.all(context.kept);
  expect([context.kept.length, files.size]).toEqual([1, 1]);
});

test("a file's answer has its own headers, no body for a HEAD, and none of a store's errors", async () => {
  const { store } = privateStore();
  const cancel = vi.fn();
  let answer = () => new Response(new ReadableStream({ cancel }));
  const { open, settle, errors } = await withPicture({ ...store, get: () => answer() });
  await settle();
  const head = await open("ann", { method: "HEAD" });
  expect([head.body, cancel.mock.calls.length]).toEqual([null, 1]);
  expect(Object.fromEntries(head.headers)).toEqual({
    "accept-ranges": "bytes",
    "cache-control": "private",
    "content-security-policy": "sandbox",
    "content-type": "image/png",
    vary: "Cookie, Authorization",
    "x-content-type-options": "nosniff",
    "x-evolink-user": expect.stringMatching(/^[\da-f]{16}$/),
  });
  answer = () => new Response("<p>", { headers: { "content-type": "text/html; x=image/png" } });
  expect((await open("ann")).headers.get("content-type")).toBe("image/png");
  answer = () => new Response("The bucket's secret name", { status: 500 });
  expect([(await open("ann")).status, errors[0].message]).toEqual([
    503,
    expect.stringMatching(/^The store answered 500 for task/),
  ]);
  expect(await (await open("bob")).json()).toMatchObject({
    error: { message: "There is no such file." },
  });
});

test.each([
  ["a.svg", "image/svg+xml"],
  ["a.unknown", "application/octet-stream"],
])("a result that is linked as %s, with no type, is served as %s", async (name, type) => {
  const tasks = (request, init) =>
    withTasks(shop.sandbox, ["task", "tasks"], (row) => ({
      ...row,
      results: row.results && [`https://example.com/${name}`],
    }))(request, init);
  const fetch = (request, init) =>
    request.url.endsWith(name) ? new Response(new Uint8Array(9)) : tasks(request, init);
  const shop = shopSetup({}, {}, {}, { fetch, store: { put: down, get: () => null } });
  await shop.as("ann").start("picture", { prompt: "a cup" }, { id: "cup" });
  shop.sandbox.advance(10_000);
  const [{ url }] = (await shop.as("ann").get("cup")).results;
  const { headers } = await shop.fetch(url, { headers: { "x-user": "ann" } });
  expect(headers.get("content-type")).toBe(type);
});

test("a store that cannot be read leaves a result at its own link until it is stored", async () => {
  const { result } = await withPicture({ put: down });
  expect(result.url).toContain("/results/");
});
