import { createProbe } from "evolink-sdk/media";
import { describe, expect, test } from "vitest";
import { mp4, wav } from "../support/media.js";
import { component, document, op, row, variable } from "../support/rules.js";
import { failure, KEY, png, virtualSetup } from "../support/setup.js";

const probe = createProbe();
const SEEDANCE = "seedance-2.0-reference-to-video";
const clips = (video_urls, more) => ({
  model: SEEDANCE,
  input: { prompt: "a", video_urls },
  ...more,
});
const measuring = (options) => virtualSetup(options, { probe });
/** The sandbox bills 90,000 UC for each second of output and of input. */
const inputSeconds = ({ total }) => Number(total.uc) / 90_000 - 5;

describe("a probe", () => {
  test("gives the type, the length and the size as displayed", async () => {
    const clip = await mp4(4.5, { rotation: 90 });
    expect(await probe(clip)).toEqual({
      mime_type: "video/mp4",
      bytes: clip.size,
      seconds: 4.5,
      width: 720,
      height: 1280,
    });
    expect(await probe(await wav(2).arrayBuffer())).toMatchObject({
      mime_type: "audio/wav",
      seconds: 2,
      width: null,
    });
  });

  test("reads little of a large file", async () => {
    const clip = await mp4(5, { frameBytes: 47 * 2 ** 20 });
    const slice = clip.slice.bind(clip);
    let read = 0;
    clip.slice = (...range) => {
      read += slice(...range).size;
      return slice(...range);
    };
    Object.assign(clip, { stream: undefined, arrayBuffer: undefined });
    expect([(await probe(clip)).seconds, read > 0 && read < 2 ** 20]).toEqual([5, true]);
  });

  test("says that a cut file is cut", async () => {
    for (const file of [await mp4(5, { frameBytes: 9000 }), wav(2)])
      expect(await failure(probe(file.slice(0, 9000)))).toMatchObject({
        code: "media_unreadable",
        message: expect.stringContaining("cut short"),
      });
  });

  test("reads only allowed links, checks every redirect, and sends no key", async () => {
    const seen = [];
    const { sandbox, client } = virtualSetup();
    const fetch = async (request, init) => {
      const { hostname, pathname, searchParams } = new URL(request.url);
      if (!pathname.endsWith(".mp4")) return sandbox.fetch(request, init);
      seen.push(`${hostname} ${JSON.stringify(init.headers)}`);
      const location = searchParams.get("to");
      return location
        ? new Response(null, { status: 302, headers: { location } })
        : new Response(await mp4(3));
    };
    const { pricing } = client({ fetch, probe, headers: { "x-proxy": KEY } });
    const estimate = (link) => pricing.estimate(clips([link], { media_seconds: 9 }));
    expect(inputSeconds(await estimate("https://files.evolink.ai/a.mp4?to=/b.mp4"))).toBe(3);
    for (const link of [
      "https://files.evolink.ai/a.mp4?to=https://other.invalid/a.mp4",
      "https://files.evolink.ai.other.invalid/a.mp4",
      "http://files.evolink.ai/a.mp4",
    ]) {
      const priced = await estimate(link);
      expect([inputSeconds(priced), priced.warnings]).toEqual([
        9,
        [expect.stringContaining("allowUrl")],
      ]);
    }
    expect(seen).toEqual(Array(3).fill('files.evolink.ai {"user-agent":"evolink-sdk"}'));
  });

  test("bounds redirects and bytes", async () => {
    const link = "https://files.evolink.ai/a.mp4";
    const answering = (init) => ({ fetch: async () => new Response("a", init) });
    expect(
      (await failure(probe(link, answering({ status: 302, headers: { location: link } })))).message,
    ).toContain("5 times");
    expect(
      (await failure(probe(link, answering({ headers: { "content-length": "1e9" } })))).code,
    ).toBe("file_too_large");
  });
});

describe("with a probe", () => {
  test("the price is that of the real clips, and the sandbox charges the same", async () => {
    const { sandbox, evolink } = measuring();
    const base64 = Buffer.from(await (await mp4(2)).arrayBuffer()).toString("base64");
    expect(
      inputSeconds(await evolink.pricing.estimate(clips([`data:video/mp4;base64,${base64}`]))),
    ).toBe(2);
    const { estimate } = await evolink.tasks.submit(clips([await mp4(4.25), await mp4(3)]));
    expect([inputSeconds(estimate), sandbox.ledger[0].amount]).toEqual([8, estimate.total]);
  });

  test("a 14 s clip declared as 4 s is priced at 14, under the same quote", async () => {
    const { evolink, client } = measuring();
    const request = clips([await mp4(14)], { media_seconds: 4 });
    const [measured, declared] = [
      await evolink.pricing.estimate(request),
      await client({ probe: undefined }).pricing.estimate(request),
    ];
    expect([inputSeconds(measured), measured.warnings]).toEqual([
      14,
      [expect.stringContaining("measures 14 s")],
    ]);
    expect(measured.pricing_quote.request_hash).toBe(declared.pricing_quote.request_hash);
  });

  test("a file that cannot be measured falls back on media_seconds", async () => {
    const cut = (await mp4(5, { frameBytes: 9000 })).slice(0, 9000);
    const estimate = await measuring().evolink.pricing.estimate(clips([cut], { media_seconds: 6 }));
    expect([inputSeconds(estimate), estimate.warnings]).toEqual([
      6,
      [expect.stringContaining("Was not measured")],
    ]);
  });

  test("each distinct file is measured once", async () => {
    let measured = 0;
    const { evolink } = virtualSetup({}, { probe: (...args) => ++measured && probe(...args) });
    const clip = await mp4(3);
    await evolink.tasks.submitBatch({
      model: SEEDANCE,
      inputs: [clip, clip, new Blob([clip])].map((one) => clips([one]).input),
    });
    expect(measured).toBe(1);
  });

  test("an upload's type is the measured one", async () => {
    const mislabelled = new Blob([await mp4(3)], { type: "audio/mp4" });
    expect((await measuring().evolink.files.upload(mislabelled)).mime_type).toBe("video/mp4");
  });

  test("Gemini Omni is priced at the clip's resolution", async () => {
    const { pricing } = measuring().evolink;
    const tokens = [];
    for (const [width, height] of [
      [640, 360],
      [720, 1280],
      [1440, 800],
      [3840, 2160],
    ]) {
      const { input } = clips([await mp4(4.1, { width, height })]);
      const { reference_usage } = await pricing.estimate({
        model: "gemini-omni-1.1-flash-video-edit",
        input,
      });
      tokens.push(reference_usage.tokens.video_output_tokens / 5);
    }
    expect(tokens).toEqual([1931, 5792, 8688, 17_376]);
  });

  test.each([
    ["Takes video, but the file is audio/wav", async () => clips([wav(3)])],
    ["at least 2 s", async () => clips([await mp4(1.5)])],
    ["at most 15 s", async () => clips([await mp4(15.5)])],
    ["Adds up to 16 s", async () => clips([await mp4(8), await mp4(8)])],
    [
      "audio_urls: Adds up to 17 s",
      async () => ({
        model: SEEDANCE,
        input: { ...clips([await mp4(3)]).input, audio_urls: [wav(8), wav(9)] },
      }),
    ],
    [
      "not 1000x720",
      async () => ({
        model: "gemini-omni-1.2-flash-video-upscale",
        input: { quality: "4k", video_urls: [await mp4(3, { width: 1000 })] },
      }),
    ],
  ])("what cannot work is refused before any request: %s", async (words, request) => {
    const { sandbox, evolink } = measuring();
    expect((await failure(evolink.tasks.submit(await request()))).message).toContain(words);
    expect(sandbox.requests).toEqual([]);
  });

  test("a clip that overshoots a little passes, at the rule's maximum", async () => {
    const parameters = [{ name: "input_seconds", type: "decimal", maximum: "15" }];
    const rules = document(
      row(SEEDANCE, "video", parameters, [
        component("input", 100, op("ceil", variable("input_seconds"))),
      ]),
    );
    const { total, warnings } = await measuring({ rules }).evolink.pricing.estimate(
      clips([await mp4(15.125)]),
    );
    expect([total.uc, warnings[0]]).toEqual(["1500", expect.stringContaining("15.125 s long")]);
  });
});

describe("without a probe", () => {
  const { evolink } = virtualSetup();
  const links = (count) =>
    Array.from({ length: count }, (_, index) => `https://example.com/${index}.mp4`);

  test.each([
    [2, [2.1, 3.9], 6, []],
    [2, 4, 8, ["upper bound"]],
    [3, 10, 15, ["upper bound"]],
  ])(
    "%i clips with media_seconds %j count as %i s",
    async (count, media_seconds, seconds, words) => {
      const estimate = await evolink.pricing.estimate(clips(links(count), { media_seconds }));
      expect([inputSeconds(estimate), estimate.warnings]).toEqual([
        seconds,
        words.map((word) => expect.stringContaining(word)),
      ]);
    },
  );

  test.each([
    ["Holds 2 clips, but media_seconds lists 1", clips(links(2), { media_seconds: [5] })],
    ["Adds up to 15.1 s", clips(links(2), { media_seconds: [7, 8.1] })],
    ["Takes video, but the file is image/png", clips([png()])],
    ...["./a.mp4", "clips/a.mp4", "/tmp/upload", "C:\\a", "file:///a.mp4", "~/a"].map((path) => [
      "is a path",
      clips([path]),
    ]),
    [
      'Did you mean "image_start"',
      { model: "kling-v3-image-to-video", input: { prompt: "a", image_url: links(1)[0] } },
    ],
  ])("%s (%#)", async (words, request) => {
    expect((await failure(evolink.pricing.estimate(request))).message).toContain(words);
  });

  test.each([
    ["doubao-seed-audio-1-0", { audio_references: ["zh_female_vv_uranus_bigtts"] }],
    ["gemini-omni-flash-image-to-video", { image_urls: ["/9j/4AAQSkZJRgABAQ=="] }],
  ])("%s still takes %j", async (model, input) => {
    expect(
      (await evolink.pricing.estimate({ model, input: { prompt: "a", ...input } })).status,
    ).toBe("estimated");
  });

  test("usage_help mentions it, and reference audio is not billed", async () => {
    expect((await evolink.pricing.estimate(clips(links(1)))).usage_help.input_seconds).toContain(
      "evolink-sdk/media",
    );
    const input = { prompt: "a", image_urls: [png()], audio_urls: [wav(1)] };
    expect(
      inputSeconds(await evolink.pricing.estimate({ model: SEEDANCE, input, media_seconds: 15 })),
    ).toBe(0);
  });

  test.each([
    [
      "audio/webm",
      new Blob([new Uint8Array([0x1a, 0x45, 0xdf, 0xa3]), "..webm"], { type: "audio/webm" }),
    ],
    ["audio/flac", new Blob(["ID3\x04\0\0\0\0\0\x02..fLaC"])],
    ["audio/mpeg", new Uint8Array([0xff, 0xe3, 0x18, 0xc4])],
  ])("an upload is sent as %s", async (mime_type, file) => {
    expect(await evolink.files.upload(file)).toMatchObject({ mime_type });
  });
});
