import { createReadStream, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { EvoLink } from "evolink-sdk";
import { fileFromPath, saveResults } from "evolink-sdk/node";
import nodeFetch from "node-fetch";
import { fetch as undiciFetch } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../support/serve.js";
import {
  failure,
  HOUR,
  IMAGE,
  KEY,
  png,
  setup,
  temporaryFolder,
  virtualSetup,
} from "../support/setup.js";

const JPEG = new Uint8Array([0xff, 0xd8, 0xff, 0xe0, 0, 0x10, 0x4a, 0x46, 0x49, 0x46, 0, 1]);
const edit = (...image_urls) => ({ model: "gpt-image-2", input: { prompt: "a", image_urls } });

test.each([
  ["undici", undiciFetch],
  ["node-fetch", nodeFetch],
  [
    "a wrapper that adds a header",
    (input, init) => fetch(input, { ...init, headers: { ...init.headers, "x-trace": "1" } }),
  ],
  ["a wrapper that reads only the URL", (input, init) => fetch(`${input}`, init)],
  [
    "a wrapper that passes only the request",
    (input, init) => (input.url ? fetch(input) : fetch(input, init)),
  ],
])("the whole job runs on %s, and a lost answer buys once", async (_name, given) => {
  const { sandbox } = setup();
  const { url, close } = await serve(sandbox.fetch);
  onTestFinished(close);
  sandbox.inject("submit", "drop_after");
  const evolink = new EvoLink({ apiKey: KEY, baseUrl: url, filesBaseUrl: url, fetch: given });
  const task = await evolink.tasks.run(edit(png(1)));
  const [path] = await saveResults(evolink, task, temporaryFolder());
  const uploaded = await evolink.files.download(sandbox.ledger[0].input.image_urls[0]);
  expect([
    sandbox.ledger.length,
    path.slice(-4),
    new Uint8Array(await uploaded.arrayBuffer()),
  ]).toEqual([1, ".png", png(1)]);
});

test("a fetch that reads the request and answers with its own kind of Response is asked once", async () => {
  const { sandbox } = setup();
  const fetch = async (request, init) => {
    const body = request.method === "POST" ? await request.text() : undefined;
    const answer = await sandbox.fetch(request.url, { ...init, body });
    return { status: answer.status, headers: answer.headers, body: answer.body };
  };
  const { replayed } = await new EvoLink({ apiKey: KEY, fetch, maxRetries: 0 }).tasks.submit(IMAGE);
  const posts = sandbox.requests.filter(({ method }) => method === "POST");
  expect([replayed, posts.length]).toEqual([false, 1]);
});

const coded = (code, more) => Object.assign(new Error(code), { code, ...more });
test.each([
  [new AggregateError([coded("ETIMEDOUT"), coded("ENETUNREACH")]), "none", "network"],
  [coded("EHOSTUNREACH", { syscall: "connect" }), "none", "network"],
  [new AggregateError([coded("ETIMEDOUT"), coded("ECONNRESET")]), "possible", "network"],
  [coded("ETIMEDOUT", { syscall: "read" }), "possible", "network"],
  [coded("UND_ERR_HEADERS_TIMEOUT"), "possible", "headersTimeout"],
])("%s has the charge %s", async (cause, charge, advice) => {
  const fetch = () => Promise.reject(new TypeError("fetch failed", { cause }));
  const error = await failure(
    setup({}, { fetch, maxRetries: 0 }).evolink.tasks.submit({ ...IMAGE, skip_estimate: true }),
  );
  expect([error.charge, (error.cause ?? error).next_step]).toEqual([
    charge,
    expect.stringContaining(advice),
  ]);
});

describe("saveResults", () => {
  const task = { id: "task-1", status: "completed", results: [{ url: "https://cdn.invalid/1" }] };

  test("tries again after a download is cut", async () => {
    const bodies = [png().slice(0, 4), png()];
    const fetch = async () => new Response(bodies.shift(), { headers: { "content-length": "10" } });
    const folder = temporaryFolder();
    await saveResults(new EvoLink({ fetch }), task, folder);
    expect([readdirSync(folder), bodies]).toEqual([["task-1-1.png"], []]);
  });

  test("returns the files that are there after the links have expired", async () => {
    const { sandbox, evolink, sent } = setup();
    const [done, folder] = [await evolink.tasks.run(IMAGE), temporaryFolder()];
    const paths = await saveResults(evolink, done, folder);
    sandbox.advance(48 * HOUR);
    expect([await saveResults(evolink, done, folder), sent("result").length]).toEqual([paths, 1]);
  });

  test.each(["image/png", "image/jpg", "application/octet-stream"])(
    "names a JPEG served as %s",
    async (type) => {
      const fetch = async () => new Response(JPEG, { headers: { "content-type": type } });
      const [path] = await saveResults(new EvoLink({ fetch }), task, temporaryFolder());
      expect(basename(path)).toBe("task-1-1.jpg");
    },
  );
});

test("a data URL may list codecs", async () => {
  const upload = await setup().evolink.files.upload("data:video/webm;codecs=vp8,opus;base64,AAAA");
  expect(upload.mime_type).toBe("video/webm");
});

test("a read stream, or a file that has gone, is named by its path", async () => {
  const { sandbox, client } = virtualSetup();
  const path = join(temporaryFolder(), "a.png");
  writeFileSync(path, png());
  const stream = createReadStream(path).on("error", () => {});
  expect((await failure(client().tasks.submit(edit(stream)))).message).toMatch(
    /^input.image_urls\[0\]: Is a stream/,
  );
  const fetch = (...args) => {
    rmSync(path, { force: true });
    return sandbox.fetch(...args);
  };
  const request = edit(await fileFromPath(path));
  for (const _call of ["before its upload", "before it is hashed"])
    expect(await failure(client({ fetch }).tasks.submit(request))).toMatchObject({
      code: "file_unreadable",
      charge: "none",
      problems: [{ path: "input.image_urls[0]" }],
    });
});

describe("input past a limit", () => {
  test("a 10 MB prompt is not sent", async () => {
    const error = await failure(
      setup().evolink.tasks.submit({ ...IMAGE, input: { prompt: "a".repeat(1e7) } }),
    );
    expect(error.message).toBe(
      "input.prompt: Has 10000000 characters, and the limit is 1,000,000.",
    );
  });

  test("of 20,000 unknown members, 100 are reported", async () => {
    const input = Object.fromEntries(
      Array.from({ length: 20_000 }, (_, index) => [`x${index}`, 1]),
    );
    expect(
      (await failure(setup().evolink.tasks.submit({ ...IMAGE, input }))).problems,
    ).toHaveLength(100);
  });

  test("an error code that is an object is no code", async () => {
    const error = { code: { toString: 1 }, message: { toString: 1 } };
    const answering = (body, status) =>
      setup({}, { fetch: async () => Response.json(body, { status }) }).evolink;
    expect((await failure(answering({ error }, 400).account.balance())).code).toBe(
      "invalid_request",
    );
    expect(
      (await failure(answering({ id: "a", status: "failed", error }, 200).tasks.wait("a"))).code,
    ).toBe("unknown_error");
  });
});
