// The expected counts are worked out by hand from the gateway's published procedures.
import { getModelReference } from "evolink-sdk";
import { estimateCost } from "evolink-sdk/pricing";
import { describe, expect, test } from "vitest";
import { component, op, rule, variable } from "../../support/rules.js";
import { failure, setup } from "../../support/setup.js";

const LINK = "https://example.com/a";
const integers = (...names) => names.map((name) => ({ name, type: "integer" }));

function estimate(priced, input, hints = {}) {
  return estimateCost(
    priced,
    { input, ...hints },
    { now: 0, reference: getModelReference(priced.model_id) },
  );
}

/** The quantity that a model's request gives one parameter of a rule. */
function derived(model, parameter, input, hints) {
  const quantity =
    parameter.type === "boolean"
      ? op("if", variable(parameter.name), 1, 0)
      : variable(parameter.name);
  const priced = rule(
    model,
    "video",
    [parameter],
    [component("it", 1, quantity), component("base", 1, 1)],
  );
  const reference = getModelReference(model);
  const result = estimateCost(
    { ...priced, modality: reference?.kind ?? "image" },
    { input, ...hints },
    { now: 0, reference },
  );
  return result.missing_usage ?? Number(result.lines[0].quantity);
}

function tokenRule(model, modality, roles, more = [], parts = []) {
  const components = roles.map((role) => component(role, 1, variable(`${role}_tokens`)));
  const parameters = [...integers(...roles.map((role) => `${role}_tokens`)), ...more];
  return rule(model, modality, parameters, [...components, ...parts], {
    settlement_basis: "actual_usage",
  });
}

describe("derived parameters", () => {
  test.each([
    ["--v 7 --turbo", 0],
    ["--niji 6 --p code --STEALTH \u3000", 0],
    ["--ar 16:9", 1],
    ["--fastest", 1],
    ["\ufeff", 1],
  ])("Midjourney: %j counts as %i prompts", (prompt, count) => {
    expect(derived("mj-v7-inpaint", { name: "prompt_present", type: "boolean" }, { prompt })).toBe(
      count,
    );
  });

  test.each([
    ["doubao-seedream-5.0-pro", "output_images_2k", { size: "16:9", quality: " 2k" }, 1],
    ["doubao-seedream-5.0-pro", "output_images_2k", { size: "1.5K", quality: "2K" }, 0],
    ["doubao-seedream-5.5", "output_images_2k", { size: "1800 × 1450" }, 0],
    ["doubao-seedream-5.5", "output_images_2k", { size: "1801X1450" }, 1],
    ["doubao-seedream-5.5-layerize", "output_images_2k", {}, 30],
    [
      "minimax-h3-reference-to-video",
      "image_count",
      { image_start: LINK, image_urls: [LINK, LINK, " "] },
      3,
    ],
    ["tencent-video-upscale", "output_fps", { model_params: { max_fps: 30 } }, 30],
    ["tencent-video-upscale", "output_fps", { model_params: { max_fps: 60 } }, ["output_fps"]],
    ["doubao-seed-audio-1-0", "duration_seconds", {}, ["duration_seconds"]],
  ])("%s: %s of %j is %j", (model, name, input, value) =>
    expect(derived(model, { name, type: "integer" }, input)).toEqual(value),
  );

  test("Kling 4: auto stands for the rule's default", () => {
    expect(
      derived(
        "kling-v4-video-edit",
        { name: "duration_seconds", type: "integer", default: "0" },
        { duration: "auto" },
      ),
    ).toBe(0);
  });

  test("Seedance 2.5: an edit's -1 is no length, and a draft's unknown filter is priced at its dearest", () => {
    expect(
      derived(
        "seedance-2.5-video-edit",
        { name: "duration_seconds", type: "integer", default: "5" },
        { duration: -1 },
      ),
    ).toBe(5);
    expect(
      derived(
        "seedance-2.5-draft-to-video",
        { name: "content_filter", type: "boolean", default: true },
        {},
      ),
    ).toBe(0);
  });

  test("Seedance 2.5: a draft is priced and sent at 480p", async () => {
    const { sandbox, evolink } = setup();
    const request = { model: "seedance-2.5-text-to-video", input: { prompt: "a", draft: true } };
    expect((await evolink.tasks.submit(request)).estimate.defaults_applied).toEqual({
      quality: "480p",
    });
    expect(sandbox.ledger[0].input.quality).toBe("480p");
    const error = await failure(
      evolink.tasks.submit({ ...request, input: { ...request.input, quality: "720p" } }),
    );
    expect(error.problems).toMatchObject([{ path: "input.quality" }]);
  });

  test("a search that is on leaves the price partial until its count is given", async () => {
    const { pricing } = setup().evolink;
    const request = {
      model: "doubao-seedream-5.0-lite",
      input: { prompt: "a", model_params: { tools: [{ type: "web_search" }] } },
    };
    expect(await pricing.estimate(request)).toMatchObject({
      status: "partial",
      search_charges: [{ role: "web_search", unit_price: { uc: "500" }, expected_count: null }],
    });
    expect(
      (await pricing.estimate({ ...request, pricing_parameters: { search_count: 2 } })).total.uc,
    ).toBe("21000");
  });
});

describe("GPT Image", () => {
  const ROLES = ["text_input", "image_input", "image_output"];

  test.each([
    ["gpt-image-1.5", { size: "2:3", quality: "medium" }, 1584],
    ["gpt-image-2", {}, 3568],
    ["gpt-image-2", { size: "1:1", quality: "high" }, 7024],
    ["gpt-image-2", { size: "9:16", resolution: "4K", quality: "low" }, 371],
    ["gpt-image-2", { size: "1536x944" }, 1201],
    ["gpt-image-2.6", { size: "1:1", quality: "low" }, 824],
    ["gpt-image-2.6", { output_format: "gif", quality: "high" }, 2511],
  ])("%s reserves for %j %i output tokens", (model, input, tokens) => {
    expect(
      estimate(tokenRule(model, "image", ROLES), { prompt: "a", ...input }).reference_usage.tokens
        .image_output_tokens,
    ).toBe(tokens);
  });

  test("references and the prompt are reserved for each image", () => {
    const input = { prompt: "ab 灯1", n: 2, image_urls: [LINK], mask_url: LINK };
    expect(estimate(tokenRule("gpt-image-2", "image", ROLES), input).total.uc).toBe(
      `${2 * (3 + 3072 + 3568)}`,
    );
  });

  test("an SVG adds its author's tokens, and has no price without them", () => {
    const parameters = [
      ...integers("svg_input_tokens", "svg_output_tokens"),
      { name: "svg_model", type: "enum", values: ["none", "gpt-6.1-terra"] },
    ];
    const parts = ["input", "output"].map((side) =>
      component(`svg_${side}:gpt-6.1-terra`, 1, variable(`svg_${side}_tokens`)),
    );
    const priced = tokenRule("gpt-image-2.6", "image", ROLES, parameters, parts);
    const total = (input) => estimate(priced, { prompt: "a", ...input }).total?.uc;
    expect(total({ output_format: "svg" }) - total({})).toBe(10_000);
    expect(total({ output_format: "svg", model_params: { svg_model: "another" } })).toBeUndefined();
  });

  test.each([
    { size: "1000x1000" },
    { output_format: "gif", n: 2 },
    { output_format: "gif", size: "2048x2048" },
    { output_format: "jpeg", background: "transparent" },
  ])("%j is refused", (input) =>
    expect(() => estimate(tokenRule("gpt-image-2.6", "image", ROLES), input)).toThrow(/^input\./),
  );
});

describe("other token reservations", () => {
  const omni = (route, input, hints) =>
    estimate(
      tokenRule(`gemini-omni-${route}`, "video", ["input", "video_output", "other_output"]),
      { prompt: "abcd", ...input },
      hints,
    );

  test("Gemini Omni", () => {
    expect(omni("flash-text-to-video", {}).reference_usage.tokens).toEqual({
      input_tokens: 1,
      video_output_tokens: 57_920,
      other_output_tokens: 1000,
    });
    expect(
      omni(
        "1.2-flash-video-upscale",
        { video_urls: [LINK], quality: "1080p" },
        { media_seconds: 2 },
      ).total.uc,
    ).toBe("11584");
    expect(omni("1.1-flash-video-edit", { video_urls: [LINK] }).missing_usage).toEqual([
      "media_seconds",
    ]);
  });

  test("Gemini Omni gives the price at each input resolution, and reserves the dearest", () => {
    const { total, reference_usage } = omni(
      "1.1-flash-video-edit",
      { video_urls: [LINK] },
      { media_seconds: 1.2 },
    );
    const prices = reference_usage.input_resolution_prices.map((price) => [
      price.input_resolution,
      price.total.uc,
    ]);
    expect(Object.fromEntries(prices)).toEqual({
      "360p": "8725",
      "720p": "24169",
      "1080p": "35753",
      "4k": "70505",
    });
    expect(total.uc).toBe("70505");
  });

  test.each([
    [{ prompt: "Hi 灯" }, 8, 41],
    [{ prompt: "Hi 灯", instruction: "calm" }, 8, 50],
    [{ prompt: "a", hot_fix: { replace: [{ a: "<b" }] } }, 93, 30],
  ])("Qwen TTS: %j", (input, input_tokens, output_tokens) => {
    const priced = tokenRule("qwen-audio-3.1-tts-flash", "audio", ["input", "output"]);
    expect(estimate(priced, input).reference_usage.tokens).toEqual({ input_tokens, output_tokens });
  });

  test.each([
    [{}, [4001, 0, 4200]],
    [{ quality: "4K", image_urls: [LINK] }, [4001, 10_300, 16_800]],
    [{ size: "4000*3000", prompt_extend: false }, [1, 0, 11_750]],
  ])("MiniMax H3 Image: %j", (input, counts) => {
    const priced = tokenRule("minimax-h3-image", "image", [
      "text_input",
      "image_input",
      "image_output",
    ]);
    expect(
      Object.values(estimate(priced, { prompt: "abcd", ...input }).reference_usage.tokens),
    ).toEqual(counts);
  });
});
