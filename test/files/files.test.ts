import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { EvoLink } from "evolink-sdk";
import { allowedFolders, fileFromPath, saveResults } from "evolink-sdk/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../support/serve.js";
import { failure, IMAGE, KEY, png, setup, temporaryFolder } from "../support/setup.js";

const MIB = 1024 * 1024;
const JPEG = new Uint8Array([0xff, 0xd8, 0xff, 0xe0, 0, 0x10, 0x4a, 0x46, 0x49, 0x46, 0, 1]);
const edit = (...image_urls) => ({ model: "gpt-image-2", input: { prompt: "a", image_urls } });
const bytesAt = async (evolink, url) =>
  new Uint8Array(await (await evolink.files.download(url)).arrayBuffer());

describe("upload", () => {
  test.each([
    ["nameless bytes", () => png(), {}, "image/png"],
    ["part of a buffer", () => Buffer.concat([JPEG, png()]).subarray(JPEG.length), {}, "image/png"],
    [
      "a JPEG labelled PNG",
      () => new File([JPEG], "a.png", { type: "image/png" }),
      {},
      "image/jpeg",
    ],
    ["a stream", () => new Blob([JPEG]).stream(), {}, "image/jpeg"],
    [
      "a data URL",
      () => `data:image/png;base64,${Buffer.from(JPEG).toString("base64")}`,
      {},
      "image/jpeg",
    ],
    ["an explicit type", () => png(), { mime_type: "image/webp" }, "image/webp"],
  ])("the type of %s", async (_what, source, params, mime_type) => {
    expect(await setup().evolink.files.upload(source(), params)).toMatchObject({ mime_type });
  });

  test("the sandbox's own results are recognised by their bytes", async () => {
    const { evolink } = setup();
    const types = [];
    for (const model of ["kling-v3-text-to-video", "suno-v6"]) {
      const { results } = await evolink.tasks.run({ model, input: { prompt: "a" } });
      types.push((await evolink.files.upload(await bytesAt(evolink, results[0].url))).mime_type);
    }
    expect(types).toEqual(["video/mp4", "audio/wav"]);
  });

  const endless = () =>
    new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(MIB)) });
  test.each([
    ["no recognisable type", () => new Uint8Array([1, 2, 3, 4])],
    ["application/pdf", () => new TextEncoder().encode("%PDF-1.7")],
    ["not valid base64", () => "data:image/png;base64,iVBOR*w0KGgo"],
    ["empty", () => new Blob()],
    ["limit of 95 MiB", () => new Uint8Array(95 * MIB + 1)],
    ["limit of 95 MiB", endless],
    ["fileFromPath", () => "./photo.png"],
    ["public address", () => "https://localhost/a.png"],
  ])("is refused before sending: %s", async (words, source) => {
    const { sandbox, evolink } = setup();
    expect((await failure(evolink.files.upload(source()))).message).toContain(words);
    expect(sandbox.requests).toEqual([]);
  });

  test("a 200 with success: false throws the service's message", async () => {
    const { sandbox, evolink } = setup({}, { maxRetries: 0 });
    sandbox.inject("upload", "success_false");
    expect((await failure(evolink.files.upload(png()))).message).toContain("Simulated failure.");
  });

  test("a retry sends the whole of a stream again", async () => {
    const { sandbox, evolink, sent } = setup({ quirks: { receipts: "nobody" } });
    sandbox.inject("upload", "drop_after");
    const { file_url } = await evolink.files.upload(new Blob([png(7)]).stream());
    expect([await bytesAt(evolink, file_url), sent("upload").length]).toEqual([png(7), 2]);
  });

  test.each(["anyone", "upload_token"])(
    "a receipt that %s may read spares the second upload",
    async (receipts) => {
      const { sandbox, evolink, sent } = setup({ quirks: { receipts } });
      sandbox.inject("upload", "drop_after");
      expect([(await evolink.files.upload(png())).file_id, sent("upload").length]).toEqual([
        "file_1",
        1,
      ]);
    },
  );

  test("two files of one name do not overwrite each other", async () => {
    const { evolink } = setup();
    const [first] = await Promise.all(
      [1, 2].map((seed) => evolink.files.upload(new File([png(seed)], "photo.png"))),
    );
    expect(await bytesAt(evolink, first.file_url)).toEqual(png(1));
    await evolink.files.delete(first.file_id);
    expect([(await evolink.files.list()).total, (await evolink.files.quota()).used_files]).toEqual([
      1, 1,
    ]);
  });
});

describe("files inside an input", () => {
  test("each distinct one is uploaded once for a whole batch, after approval", async () => {
    const { sandbox, evolink, sent } = setup();
    const batch = {
      model: "gpt-image-2",
      inputs: [edit(png(1), png(2)).input, edit(new Blob([png(1)])).input],
    };
    await failure(evolink.tasks.submitBatch({ ...batch, max_cost_usd: 0.0001 }));
    expect(sent("upload")).toEqual([]);
    await evolink.tasks.submitBatch(batch);
    const links = sandbox.ledger.flatMap(({ input }) => input.image_urls);
    expect([links.length, new Set(links).size, sent("upload").length]).toEqual([3, 2, 2]);
  });

  test("a quote binds to their content", async () => {
    const { evolink } = setup({ quirks: { stableUploadUrls: false } });
    const { pricing_quote } = await evolink.pricing.estimate(edit(png(1)));
    expect((await failure(evolink.tasks.submit({ ...edit(png(2)), pricing_quote }))).code).toBe(
      "quote_input_changed",
    );
    await evolink.tasks.submit({ ...edit(new Blob([png(1)])), pricing_quote });
  });

  test("without a journal, a repeat whose upload got another URL is not bought again", async () => {
    const { sandbox, evolink, client } = setup({ quirks: { stableUploadUrls: false } });
    const request = { ...edit(png()), client_request_id: "order-42" };
    await evolink.tasks.submit(request);
    expect([(await failure(client().tasks.submit(request))).retry, sandbox.ledger.length]).toEqual([
      "reconcile",
      1,
    ]);
  });

  test("a data URL passes unchanged, and a file is no prompt", async () => {
    const { sandbox, evolink, sent } = setup();
    await evolink.tasks.submit(edit("data:image/png;base64,iVBORw0KGgo="));
    expect([sandbox.ledger[0].input.image_urls, sent("upload")]).toEqual([
      ["data:image/png;base64,iVBORw0KGgo="],
      [],
    ]);
    expect(
      (await failure(evolink.tasks.submit({ ...IMAGE, input: { prompt: png() } }))).message,
    ).toBe("input.prompt: Takes no file.");
  });
});

describe("files on disk", () => {
  test("are uploaded, or refused with the cause", async () => {
    const { files } = setup().evolink;
    const path = join(temporaryFolder(), "my photo.PNG");
    expect((await failure(fileFromPath(path))).message).toContain("ENOENT");
    expect((await failure(fileFromPath(dirname(path)))).message).toContain("not a file");
    writeFileSync(path, JPEG);
    expect((await files.upload(await fileFromPath(path))).mime_type).toBe("image/jpeg");
    truncateSync(path, 96 * MIB);
    expect((await failure(files.upload(await fileFromPath(path)))).code).toBe("file_too_large");
  });

  test("allowedFolders opens nothing outside them", async () => {
    const root = temporaryFolder();
    for (const name of ["open", "open-not"]) {
      mkdirSync(join(root, name));
      writeFileSync(join(root, name, "a.png"), png());
    }
    symlinkSync(join(root, "open-not"), join(root, "open/link"));
    const open = allowedFolders([join(root, "open")]);
    expect((await open(join(root, "open/a.png"))).size).toBe(10);
    for (const path of [
      `${root}/open-not/a.png`,
      `${root}/open/link/a.png`,
      `${root}/open/../open/a.png`,
      "a.png",
    ]) {
      expect((await failure(open(path))).problems[0].path).toBe("file_path");
    }
  });
});

describe("results", () => {
  async function resultHost() {
    const seen = [];
    const routes = {
      "/moved": () => new Response(null, { status: 302, headers: { location: "/whole" } }),
      "/whole": () =>
        new Response(png(), { headers: { "content-type": "image/png", "content-length": "10" } }),
      "/gone": () => new Response("<html>Forbidden</html>", { status: 403 }),
      "/stalled": () =>
        new Response(new ReadableStream({ start: (stream) => stream.enqueue(png()) })),
    };
    const { url, close } = await serve((request) => {
      seen.push(JSON.stringify([...request.headers]));
      return (routes[new URL(request.url).pathname] ?? routes["/whole"])();
    });
    onTestFinished(close);
    const task = (path, id = "task-1") => ({
      id,
      status: "completed",
      results: [{ url: url + path }],
    });
    return {
      url,
      seen,
      task,
      evolink: new EvoLink({ apiKey: KEY, headers: { "x-proxy": KEY } }),
    };
  }

  test("a link that redirects and has no extension streams with its type and length, without the key", async () => {
    const { url, seen, task, evolink } = await resultHost();
    const response = await evolink.files.download(`${url}/moved`);
    expect([response.headers.get("content-type"), response.headers.get("content-length")]).toEqual([
      "image/png",
      "10",
    ]);
    await response.body.cancel();
    const [path] = await saveResults(evolink, task("/moved"), join(temporaryFolder(), "new"));
    expect([basename(path), new Uint8Array(readFileSync(path))]).toEqual(["task-1-1.png", png()]);
    expect(seen.join()).not.toContain(KEY);
  });

  test.each([
    ["/gone", "download_failed", {}],
    ["/stalled", "timeout", { timeoutMs: 500 }],
  ])("%s throws %s, and leaves no file", async (path, code, options) => {
    const { task, evolink } = await resultHost();
    const folder = temporaryFolder();
    expect(await failure(saveResults(evolink, task(path), folder, options))).toMatchObject({
      code,
      task_id: "task-1",
    });
    expect(readdirSync(folder)).toEqual([]);
  });

  test("no name from the service leaves the folder", async () => {
    const { task, evolink } = await resultHost();
    const folder = join(temporaryFolder(), "inner");
    const [path] = await saveResults(evolink, task("/..%2F..%2Fescape.png", "../escape"), folder);
    expect([dirname(path), existsSync(path), readdirSync(dirname(folder))]).toEqual([
      folder,
      true,
      ["inner"],
    ]);
  });
});

test("a large buffer that changes between two uploads is sent as it was at each call", async () => {
  const { evolink } = setup();
  const clip = Buffer.alloc(9e6);
  const uploads = [1, 1, 2].map((last) =>
    evolink.files.upload(clip.fill(last, 9e6 - 1), { mime_type: "video/mp4" }),
  );
  const lastByte = async ({ file_url }) =>
    new Uint8Array(await (await evolink.files.download(file_url)).arrayBuffer()).at(-1);
  expect(await Promise.all((await Promise.all(uploads)).map(lastByte))).toEqual([1, 1, 2]);
});
