import { readdirSync, readFileSync } from "node:fs";
import { EvoLink } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { createSandbox } from "evolink-sdk/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mp4, wav } from "../support/media.js";
import { failure } from "../support/setup.js";
import { DATA, read } from "./data.js";

const probe = createProbe();
const FILES = JSON.parse(read("media/manifest.json"));
const bytesOf = ({ file }) => readFileSync(new URL(`media/${file}`, DATA));

/** These state no length, so a part of one is a whole file that is shorter. */
const STATE_NO_LENGTH =
  /no-xing|id3v1|leading-zeros|mpeg25|adts|streamed|no-sample-count|no-duration|fragmented/;

describe.each(FILES)("$file", (entry) => {
  test("has the manifest's type, size and length", async () => {
    const { mime_type, width, height, seconds } = entry;
    const info = await probe(bytesOf(entry));
    expect(info).toMatchObject({ mime_type, width, height });
    expect(Math.abs(info.seconds - seconds)).toBeLessThanOrEqual(0.3);
  });

  test("cut short, it is refused, or is measured as what is left", async () => {
    const bytes = bytesOf(entry);
    for (const share of [0.02, 0.3, 0.6]) {
      const result = await probe(bytes.subarray(0, Math.ceil(bytes.length * share))).catch(
        (error) => error,
      );
      if (result.code || !STATE_NO_LENGTH.test(entry.file))
        expect(result.code).toBe("media_unreadable");
      else expect(result.seconds).toBeLessThan(entry.seconds);
    }
  });

  test("damaged, it gives a measurement or a clear error", async () => {
    const damage = fc.array(fc.tuple(fc.nat(1500), fc.constantFrom(0, 0x7f, 0xff)), {
      minLength: 1,
      maxLength: 12,
    });
    for (const changes of fc.sample(damage, { seed: 12, numRuns: 20 })) {
      const bytes = bytesOf(entry);
      for (const [at, value] of changes) bytes[at % bytes.length] = value;
      const result = await probe(bytes).catch((error) => error);
      expect(result.code ?? result.bytes).toBeOneOf(["media_unreadable", bytes.length]);
    }
  });
});

describe("on the captured rules", () => {
  const RULES = readdirSync(new URL("pricing-rules/", DATA));
  const on = (file, options) => {
    const sandbox = createSandbox({ rules: read(`pricing-rules/${file}`) });
    return {
      sandbox,
      evolink: new EvoLink({ apiKey: "sk-conformance", fetch: sandbox.fetch, ...options }),
    };
  };
  const { evolink, sandbox } = on(RULES.find((file) => file.includes("public")));

  test("six 5 s clips on Seedance 2.5 cost $6.30, and do not pass a $2 cap", async () => {
    const video_urls = [1, 2, 3, 4, 5, 6].map((number) => `https://example.com/${number}.mp4`);
    const request = {
      model: "seedance-2.5-reference-to-video",
      input: { prompt: "a", video_urls },
      media_seconds: 5,
    };
    expect(
      (await failure(evolink.tasks.submit({ ...request, max_cost_usd: 2 }))).message,
    ).toContain("$6.30");
    const { estimate } = await evolink.tasks.submit(request);
    expect(sandbox.ledger.at(-1).amount).toEqual(estimate.total);
  });

  test("Seedance 2.0 does not bill reference audio, and 2.5 does not warn of 30 s", async () => {
    const input = {
      prompt: "a",
      image_urls: ["https://example.com/a.png"],
      audio_urls: ["https://example.com/a.mp3"],
    };
    const { total } = await evolink.pricing.estimate({
      model: "seedance-2.0-reference-to-video",
      input,
      media_seconds: 15,
    });
    expect(Number(total.usd)).toBeCloseTo(0.99);
    const timed = { model: "seedance-2.5-text-to-video", input: { prompt: "a", duration: 5 } };
    expect((await evolink.pricing.estimate(timed)).warnings).toEqual([]);
  });

  test.each(RULES)(
    "%s: with a probe, no model needs the length of a file that it was given",
    async (file) => {
      const { models, pricing } = on(file, { probe }).evolink;
      const needy = [];
      for (const { model_id: model, modality } of (await pricing.rules()).models) {
        const { example, reference_inputs = [] } =
          modality === "video" ? await models.get(model) : {};
        const fields = reference_inputs.filter(
          ({ field, kind }) => /^(video|audio)$/.test(kind) && !field.includes("."),
        );
        const wanted = fields.filter(({ field, kind }) => kind === "video" || field in example);
        if (wanted.length === 0) continue;
        const input = {
          ...example,
          ...(model.includes("wan2.7-image") && {
            generation_mode: "video_continuation",
            image_start: undefined,
          }),
        };
        if (model.endsWith("omni-1.2-flash-video-upscale")) input.quality = "4k";
        for (const { field, kind } of wanted) {
          const clip = kind === "video" ? await mp4(7) : wav(7);
          input[field] = field.endsWith("s") ? [clip] : clip;
        }
        const { missing_usage = [], status } = await pricing.estimate({ model, input });
        if (status === "no_price" || missing_usage.some((name) => name.endsWith("seconds")))
          needy.push(model);
      }
      expect(needy).toEqual([]);
    },
  );
});
