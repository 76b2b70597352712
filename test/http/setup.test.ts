import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import { EvoLink, isEvoLinkError } from "evolink-sdk";
import { afterEach, describe, expect, test, vi } from "vitest";
import { failure, IMAGE, KEY, png, prompts, setup } from "../support/setup.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

async function requestOf(options) {
  const { sandbox } = setup();
  let seen = null;
  const fetch = (request) => {
    seen = request;
    return sandbox.fetch("https://sandbox.invalid/v1/credits", { headers: request.headers });
  };
  await new EvoLink({ fetch, ...options }).account.balance();
  return seen;
}

describe("setup", () => {
  test.each([
    ["https://gateway.test", "https://gateway.test/v1/credits"],
    ["https://gateway.test/v1", "https://gateway.test/v1/credits"],
    [" https://gateway.test/v1/\n", "https://gateway.test/v1/credits"],
    ["https://proxy.test/evolink/v1", "https://proxy.test/evolink/v1/credits"],
    ["https://proxy.test/evolink/", "https://proxy.test/evolink/v1/credits"],
    ["", "https://api.evolink.ai/v1/credits"],
  ])("EVOLINK_BASE_URL=%j", async (value, url) => {
    vi.stubEnv("EVOLINK_BASE_URL", value);
    expect((await requestOf({ apiKey: KEY })).url).toBe(url);
  });

  test.each(["https://gateway.test/v1/chat/completions", "gateway.test", "http://example.com"])(
    "%s is refused, naming the variable",
    (value) => {
      vi.stubEnv("EVOLINK_BASE_URL", value);
      expect(() => new EvoLink()).toThrow(/^EVOLINK_BASE_URL: /);
    },
  );

  test("construction needs no key and does no I/O", async () => {
    vi.stubEnv("EVOLINK_API_KEY", undefined);
    const fetch = vi.fn();
    expect((await failure(new EvoLink({ fetch }).tasks.submit(IMAGE))).message).toContain(
      "EVOLINK_API_KEY",
    );
    expect(fetch).not.toHaveBeenCalled();
  });

  test("white space around a key is trimmed", async () => {
    vi.stubEnv("EVOLINK_API_KEY", ` ${KEY}\r\n`);
    expect((await requestOf({})).headers.get("authorization")).toBe(`Bearer ${KEY}`);
  });

  test.each([
    [`"${KEY}"`, "quotes"],
    [`Bearer ${KEY}`, "Bearer"],
    [`${KEY}\nmore`, "line break"],
    [`${KEY}\u200b`, "invisible"],
  ])("the fault in the key %j is named, and the key is not", async (apiKey, words) => {
    const error = await failure(requestOf({ apiKey }));
    expect(error.message).toContain(words);
    expect(inspect(error)).not.toContain(KEY);
  });

  test("two clients share nothing", async () => {
    const [cheap, dear] = [setup({ accountFactor: 0.5 }).sandbox, setup().sandbox];
    const fetch = (request, init) =>
      (request.headers.get("authorization") === "Bearer sk-cheap" ? cheap : dear).fetch(
        request,
        init,
      );
    const clients = ["sk-cheap", "sk-dear"].map((apiKey) => new EvoLink({ apiKey, fetch }));
    for (let round = 0; round < 2; round++) {
      const submissions = await Promise.all(clients.map(({ tasks }) => tasks.submit(IMAGE)));
      expect(submissions.map(({ estimate }) => estimate.total.uc)).toEqual(["1300", "2600"]);
    }
    expect([cheap.ledger.length, dear.ledger.length]).toEqual([2, 2]);
  });
});

describe("logging", () => {
  const printed = (value) =>
    `${inspect(value, { depth: null, showHidden: true })} ${JSON.stringify(value)}`;

  test.each([
    [
      "a failure that holds the request",
      (request) => Promise.reject(Object.assign(new Error(`Failed for ${KEY}`), { request })),
    ],
    [
      "an echo in JSON",
      async () =>
        Response.json(
          { error: { code: "unauthorized", message: `Bad key ${KEY}`, key: KEY } },
          { status: 401 },
        ),
    ],
    ["an echo in HTML", async () => new Response(`<p>${KEY}</p>`, { status: 502 })],
    ["a timeout", () => new Promise(() => {})],
  ])("the key is not in the error for %s, nor in the client", async (_what, fetch) => {
    const evolink = new EvoLink({ apiKey: KEY, fetch, maxRetries: 0, requestTimeoutMs: 20 });
    const calls = [
      evolink.account.balance(),
      evolink.tasks.submit({ ...IMAGE, skip_estimate: true }),
      evolink.files.upload(png()),
    ];
    for (const value of [...(await Promise.all(calls.map(failure))), evolink])
      expect(printed(value)).not.toContain(KEY.slice(3));
  });

  test("an error is known to another copy of the package", async () => {
    vi.resetModules();
    const copy = await import("evolink-sdk");
    const error = await failure(new copy.EvoLink().tasks.get(""));
    expect(copy.EvoLink).not.toBe(EvoLink);
    expect([
      isEvoLinkError(error),
      isEvoLinkError(new Error("other")),
      isEvoLinkError(null),
    ]).toEqual([true, false, false]);
  });
});

describe("the runtime", () => {
  test("fetch may refuse to be a method, be patched late, and clone responses without reading them", async () => {
    const { sandbox } = setup();
    const evolink = new EvoLink({
      apiKey: KEY,
      baseUrl: "https://sandbox.invalid",
      filesBaseUrl: "https://sandbox.invalid",
    });
    const clones = [];
    vi.stubGlobal("fetch", async function (...args) {
      if (this !== undefined) throw new TypeError("Illegal invocation");
      const response = await sandbox.fetch(...args);
      clones.push(response.clone());
      return response;
    });
    await evolink.files.upload(png());
    const task = await evolink.tasks.run(IMAGE);
    await (await evolink.files.download(task.results[0].url)).body.cancel();
    expect(clones).toHaveLength(5);
  });

  test("a call that is aborted in mid-read takes no other with it", async () => {
    const { sandbox, evolink } = setup();
    sandbox.inject("account_rules", "stall_after");
    const controller = new AbortController();
    const first = failure(evolink.tasks.run(IMAGE, { signal: controller.signal }));
    await vi.waitUntil(() => sandbox.requests.length > 0);
    const others = Promise.all([evolink.tasks.run(IMAGE), evolink.tasks.run(IMAGE)]);
    controller.abort();
    expect((await first).code).toBe("aborted");
    expect(await others).toMatchObject([{ status: "completed" }, { status: "completed" }]);
  });

  test("one signal serves 100 calls and a batch with one listener, and is left with none", async () => {
    const { sandbox, evolink } = setup();
    const { signal } = new AbortController();
    let most = 0;
    sandbox.settings.faults = () => {
      most = Math.max(most, getEventListeners(signal, "abort").length);
    };
    await Promise.all([
      ...prompts(100).map((input) => evolink.tasks.run({ ...IMAGE, input }, { signal })),
      evolink.tasks.submitBatch({ model: IMAGE.model, inputs: prompts(50) }, { signal }),
    ]);
    expect([most, getEventListeners(signal, "abort").length]).toEqual([1, 0]);
  });
});
