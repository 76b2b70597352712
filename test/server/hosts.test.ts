// Hosts that change, cut or answer a request, and files as forms give them.
import { readFileSync } from "node:fs";
import { createClient } from "evolink-sdk/browser";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { privateStore } from "../support/journals.js";
import { mp4, picture } from "../support/media.js";
import { collect, failure, HOUR } from "../support/setup.js";
import { OFFERS, shopSetup, tabStorage } from "../support/shop.js";

const CUP = { prompt: "a cup" };
const clipOf = (image_start) => ({ prompt: "it steams", image_start });

function stubGlobal(name, value) {
  vi.stubGlobal(name, value);
  onTestFinished(() => vi.unstubAllGlobals());
}

describe("a host", () => {
  test("that cuts an upload short, and corrects its length, sells nothing", async () => {
    const { as, fetch, sandbox, sent } = shopSetup();
    const cutting = (url, init) =>
      fetch(url, url.includes("/upload") ? { ...init, body: init.body.slice(0, 40) } : init);
    expect(
      await failure(as("ann", { fetch: cutting }).start("clip", clipOf(picture(512, 512)))),
    ).toMatchObject({
      code: "file_too_large",
      problems: [
        { field: "image_start", message: expect.stringContaining("Only 40 of its 61 bytes") },
      ],
    });
    expect([sent("upload"), sandbox.ledger]).toEqual([[], []]);
  });

  test.each([
    ["adds a slash", "/api/media", (url) => url.replace(/(\?|$)/, "/$1")],
    ["strips its base path", "/shop/api/media", (url) => url.slice("/shop".length)],
    ["strips all but the end of its base path", "/api/media", (url) => url.slice("/api".length)],
    ["leaves its base path on", "/shop/api/media", (url) => url],
    [
      "strips the place where the handler is mounted",
      "/api/media",
      (url) => url.slice("/api/media".length),
    ],
  ])("that %s is served, with its files", async (_name, baseUrl, change) => {
    const { as, fetch, syncEvery } = shopSetup({}, {}, {}, { store: privateStore().store });
    const api = as("ann", { baseUrl, fetch: (url, init) => fetch(change(url), init) });
    const { id } = await api.start("picture", CUP);
    await syncEvery(60_000);
    const [{ url }] = (await api.get(id)).results;
    const file = await fetch(change(url), { headers: { "x-user": "ann" } });
    expect([url.startsWith(`${baseUrl}/files/`), file.status]).toEqual([true, 200]);
  });

  test("that sends another address is told the handler's own", async () => {
    const api = shopSetup().as("ann", { baseUrl: "/api/other" });
    expect((await failure(api.list())).message).toContain('basePath is "/api/media"');
  });

  test.each([
    ["is used", async (request) => (await request.arrayBuffer()) && request],
    ["is locked", (request) => request.body.getReader() && request],
    [
      "comes empty",
      ({ url, method, headers }) =>
        new Request(url, { method, headers: [...headers, ["content-length", "9"]], body: "" }),
    ],
  ])("whose middleware has read the body, which %s, is named to the owner", async (_name, read) => {
    const { as, handler, errors } = shopSetup();
    const fetch = async (url, init) =>
      handler(await read(new Request(`https://shop.example.com${url}`, init)));
    const api = as("ann", { fetch });
    for (const call of [() => api.start("picture", CUP), () => api.upload(picture(9, 9))])
      expect((await failure(call())).code).toBe("unavailable");
    expect(errors.map(({ message }) => message)).toEqual(
      Array(2).fill(expect.stringContaining("already read")),
    );
  });

  test("that passes on an empty body has sent a bad request, which is not the owner's fault", async () => {
    const { fetch, errors } = shopSetup();
    const headers = {
      "x-user": "ann",
      "x-evolink-client": "1",
      "content-type": "application/json",
    };
    const statusOf = async (route, body, length) =>
      (
        await fetch(`/api/media/${route}`, {
          method: "POST",
          body,
          headers: { ...headers, "content-length": length },
        })
      ).status;
    expect([
      await statusOf("start", "", 0),
      await statusOf("upload", "", 0),
      await statusOf("delete", '{"id":"a"}', 10),
      errors,
    ]).toEqual([400, 400, 200, []]);
  });

  test("reaches a handler with no basePath only at the root", async () => {
    const { as } = shopSetup({}, { basePath: undefined });
    expect([
      (await as("ann", { baseUrl: "" }).list()).jobs,
      (await failure(as("ann").list())).code,
    ]).toEqual([[], "not_found"]);
  });

  const page = (status) =>
    new Response("<html>", { status, headers: { "content-type": "text/html" } });
  test.each([
    ["its sign-in page", () => page(200), "unauthorized"],
    [
      "a redirect",
      () => Response.redirect("https://shop.example.com/sign-in", 302),
      "unauthorized",
    ],
    ["a 403", () => page(403), "unauthorized"],
    ["a 413", () => page(413), "file_too_large"],
    ["a 502", () => page(502), "unavailable"],
    ["JSON of its own", () => Response.json({ ok: true }), "unavailable"],
    [
      "an error of its own",
      () => Response.json({ error: { code: "x" } }, { status: 401 }),
      "unauthorized",
    ],
  ])("that answers with %s gives the handler's code", async (_name, answer, code) => {
    const api = shopSetup().as("ann", { fetch: async () => answer() });
    expect((await failure(api.start("picture", CUP))).code).toBe(code);
    if (code !== "unavailable") expect((await failure(collect(api.watch("a")))).code).toBe(code);
  });

  test("that refuses a purchase after an earlier answer was lost does not make it a new one", async () => {
    const { as, fetch, sandbox } = shopSetup();
    const answers = [
      (...args) => fetch(...args).then(() => page(504)),
      async () => page(429),
      fetch,
    ];
    const api = as("ann", { fetch: (...args) => answers.shift()(...args) });
    for (const _try of [1, 2]) await failure(api.start("picture", CUP));
    vi.spyOn(Date, "now").mockReturnValueOnce(Date.now() + HOUR);
    await api.start("picture", CUP);
    vi.restoreAllMocks();
    expect(sandbox.ledger).toHaveLength(1);
  });
});

describe("a browser", () => {
  test("needs no AbortSignal.timeout, crypto or storage", async () => {
    for (const name of ["AbortSignal", "crypto", "localStorage", "sessionStorage"])
      stubGlobal(name, undefined);
    const api = createClient({
      baseUrl: "",
      fetch: async () => Response.json({ state: "completed" }),
    });
    expect([await api.start("picture", CUP), await collect(api.watch("a"))]).toEqual([
      { state: "completed" },
      [{ state: "completed" }],
    ]);
  });

  test("buys once on a double click, though its storage keeps nothing", async () => {
    const { as, sandbox } = shopSetup();
    const api = as("ann", { storage: { getItem: () => null, setItem: () => undefined } });
    await Promise.all([api.start("picture", CUP), api.start("picture", CUP)]);
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("buys once from two tabs after a lost answer, and keeps no prompt", async () => {
    const { as, fetch, sandbox } = shopSetup();
    const shared = tabStorage();
    stubGlobal("localStorage", shared);
    const lossy = (...args) => fetch(...args).then(() => Promise.reject(new TypeError("lost")));
    await failure(as("ann", { storage: undefined, fetch: lossy }).start("picture", CUP));
    await as("ann", { storage: undefined }).start("picture", CUP);
    expect([sandbox.ledger.length, shared.getItem("evolink-sdk/ids/2")]).toEqual([
      1,
      expect.not.stringContaining("cup"),
    ]);
  });

  test.each([1, 2])("repeats a purchase under the id that version %i stored", async (version) => {
    const storage = tabStorage();
    const stored = readFileSync(
      new URL(`../fixtures/stored/browser-ids-v${version}.json`, import.meta.url),
      "utf8",
    );
    storage.setItem(`evolink-sdk/ids/${version}`, stored);
    const { id } = await shopSetup()
      .as("ann", { storage })
      .start("picture", { ...CUP, aspect_ratio: "1:1" });
    expect([id]).toEqual(Object.values(JSON.parse(stored)).map((entry) => entry.id));
  });

  test("buys nothing in a tab that was left open while another user signed in", async () => {
    const { as, sandbox, jobs } = shopSetup();
    let user = "ann";
    const api = as("", { headers: () => ({ "x-user": user }) });
    await api.list();
    user = "bob";
    expect([(await failure(api.start("picture", CUP))).code, sandbox.ledger]).toEqual([
      "unauthorized",
      [],
    ]);
    await api.start("picture", CUP);
    expect((await jobs.list()).jobs).toMatchObject([{ metadata: { user: "bob" } }]);
  });
});

describe("a form", () => {
  test("with a chooser that was left blank has no file there", async () => {
    const { as, sandbox } = shopSetup();
    await as("ann").start("edit", {
      prompt: "a cup",
      video_urls: [new File([], ""), await mp4(5)],
    });
    expect(sandbox.ledger[0].input.video_urls).toHaveLength(1);
    expect((await failure(as("ann").start("clip", clipOf(new File([], ""))))).problems).toEqual([
      { field: "image_start", message: "Is required." },
    ]);
  });

  test("whose file has changed since it was chosen asks for it again", async () => {
    const gone = Object.assign(picture(512, 512), {
      slice: () =>
        new ReadableStream({ pull: (controller) => controller.error(new Error("changed")) }),
    });
    const api = shopSetup().as("ann", { fetch: () => Promise.reject(new TypeError("failed")) });
    expect((await api.price("clip", clipOf(gone))).problems).toEqual([
      { field: "image_start", message: expect.stringContaining("Choose it again") },
    ]);
  });

  test.each([
    ["text", new Blob(["hello"]), "Must be a JPEG or PNG picture."],
    [
      "a GIF",
      new Blob([Buffer.from("GIF89a\0\x02\0\x02\0\0\0;", "latin1")]),
      "Must be a JPEG or PNG picture.",
    ],
    [
      "a cut PNG",
      picture(512, 512).slice(0, 45),
      "Is cut short or damaged. Choose a JPEG or PNG picture that is whole.",
    ],
  ])(
    "with %s as a first frame says what would do, with or without a probe",
    async (_name, file, message) => {
      for (const client of [{}, { probe: undefined }]) {
        const { as, sandbox } = shopSetup({}, {}, {}, client);
        const problems = [{ field: "image_start", message }];
        expect(await as("ann").price("clip", clipOf(file))).toEqual({ price: null, problems });
        expect([
          (await failure(as("ann").start("clip", clipOf(file)))).problems,
          sandbox.ledger,
        ]).toEqual([problems, []]);
      }
    },
  );

  test.each([
    [100, 100, "sides of 300 to 6000 pixels"],
    [3000, 300, "a long side of at most 2.5 times the short one"],
  ])("with a picture of %i by %i says what its model takes", async (width, height, limit) => {
    const clip = { model: "seedance-2.0-mini-image-to-video", fields: ["prompt", "image_urls"] };
    const api = shopSetup({}, { offers: { clip } }).as("ann");
    expect((await api.price("clip", { image_urls: [picture(width, height)] })).problems).toEqual([
      { field: "image_urls", message: `Is ${width} by ${height} pixels, and must have ${limit}.` },
    ]);
    expect((await api.price("clip", { image_urls: [picture(600, 400)] })).problems).toEqual([]);
  });

  test("needs a prompt that is more than spaces, and a text for speech", async () => {
    const speech = { model: "qwen-audio-3.1-tts-flash", fields: ["prompt"] };
    const api = shopSetup({}, { offers: { ...OFFERS, speech } }).as("ann");
    expect((await api.form("speech")).fields).toMatchObject([{ required: true }]);
    for (const offer of ["picture", "speech"])
      expect((await failure(api.start(offer, { prompt: " \n\u3000" }))).problems).toEqual([
        { field: "prompt", message: "Is required." },
      ]);
  });
});

describe("uploads", () => {
  test("that come at once never pass the day's count, and those past it are not read", async () => {
    const { handler, sent } = shopSetup({}, { limits: { uploadsPerDay: 3 } });
    const [file, headers] = [picture(512, 512), { "x-user": "ann", "x-evolink-client": "1" }];
    const requests = Array.from(
      { length: 20 },
      () =>
        new Request("https://shop.example.com/api/media/upload", {
          method: "POST",
          headers,
          body: file,
        }),
    );
    await Promise.all(requests.map((request) => handler(request)));
    expect(sent("upload").length).toBeLessThanOrEqual(3);
    expect(requests.filter(({ bodyUsed }) => bodyUsed)).toHaveLength(3);
  });

  test("that the account has no room for alert the owner, at most hourly", async () => {
    const full = () =>
      Response.json({ success: false, code: 40003, msg: "Full." }, { status: 400 });
    const fetch = (request, init) =>
      /\/upload\//.test(request.url ?? request) ? full() : sandbox.fetch(request, init);
    const { as, alerts, sandbox } = shopSetup({}, {}, {}, { fetch });
    for (const pause of [0, 0, 2 * HOUR]) {
      sandbox.advance(pause);
      expect((await failure(as("ann").upload(picture(512, 512)))).code).toBe("unavailable");
    }
    expect(alerts).toMatchObject(
      Array(2).fill({
        code: "upload_quota_full",
        message: expect.stringContaining("files.delete"),
      }),
    );
  });

  test("that fail for an outage alert nobody", async () => {
    const { as, alerts, sandbox } = shopSetup();
    sandbox.outage(HOUR);
    expect([(await failure(as("ann").upload(picture(9, 9)))).code, alerts]).toEqual([
      "unavailable",
      [],
    ]);
  });
});

test("a clip that is named many times, in many prices, is measured once", async () => {
  const probe = vi.fn(async () => ({ kind: "video", mime_type: "video/mp4", seconds: 4 }));
  const { as, syncEvery } = shopSetup({}, {}, {}, { probe });
  const { id } = await as("ann").start("search", CUP);
  await syncEvery(60_000);
  const [{ file_id }] = (await as("ann").get(id)).results;
  for (const _price of [1, 2])
    expect(
      (await as("ann").price("edit", { ...CUP, video_urls: Array(3).fill(file_id) })).price,
    ).toBeGreaterThan(0);
  expect(probe).toHaveBeenCalledOnce();
});
