// The packed SDK on each runtime, against a sandbox on loopback.
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { getRequestListener } from "@hono/node-server";
import { EdgeRuntime } from "edge-runtime";
import { createClient } from "evolink-sdk/browser";
import { createSandbox } from "evolink-sdk/testing";
import express from "express";
import { Hono } from "hono";
import { expect, onTestFinished, test, vi } from "vitest";
import { start, succeed } from "../support/process.js";
import { serve } from "../support/serve.js";
import { collect, failure, png, temporaryFolder } from "../support/setup.js";
import { binary, CONSUMER, HERE } from "./consumer.js";
import { buyFromShop, openShop } from "./runtimes/shop.js";
import { bundle, startWorker } from "./workers.js";

const SUMMARY = { price: "20000", upload: "image/png", polled: true, image: "PNG", completed: 50 };
const ADD_ONS = { seconds: 1, width: 64, stored: "825 bytes", spent: "272600" };
const SHOP = {
  fields: ["prompt", "image_start"],
  price: 118,
  state: "completed",
  listed: 1,
  seenByOthers: null,
  refusal: "invalid_input",
  file: [200, 404, true, 404],
};
const OFFLINE = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", NEXT_TELEMETRY_DISABLED: "1" };

/** The first answer to a submit is lost, so that each runtime also shows how it reports a dropped connection. */
async function service() {
  const sandbox = createSandbox({
    taskSeconds: ({ model }) => (model === "z-image-turbo" ? 0.2 : 4),
  });
  sandbox.inject("submit", "drop_after");
  const { url, close } = await serve((request) =>
    request.url.endsWith("/control")
      ? sandbox.fetch(request).then(() => new Response("ok"))
      : sandbox.fetch(request),
  );
  onTestFinished(close);
  return { sandbox, url };
}

function node(major) {
  if (process.version.startsWith(`v${major}.`)) return process.execPath;
  const path = process.env[`NODE_${major}`] ?? join(HERE, `.work/node${major}/bin/node`);
  if (!existsSync(path))
    throw new Error(`Set NODE_${major} to the path of a Node ${major}, or run .ci/run.`);
  return path;
}

test.each([
  ["Node 20", () => [node(20)]],
  ["Node 22", () => [node(22)]],
  ["Node 24", () => [node(24)]],
  ["Bun", () => [binary("bun"), "--no-install"]],
  ["Deno", () => [binary("deno"), "run", "--allow-net=127.0.0.1", "--allow-read", "--allow-write"]],
])("%s runs the job, prints no warning and exits by itself", async (_name, commandLine) => {
  const { sandbox, url } = await service();
  const [command, ...args] = commandLine();
  const folder = temporaryFolder();
  const { code, stdout, stderr } = await start(command, [...args, "process.js", url, folder], {
    cwd: CONSUMER,
    env: OFFLINE,
    timeout: 25_000,
  }).ended;
  expect([stderr, code]).toEqual(["", 0]);
  expect([
    JSON.parse(stdout),
    sandbox.ledger.length,
    readdirSync(join(folder, "results")).length,
  ]).toEqual([SUMMARY, 52, 1]);
  expect(
    JSON.parse(
      await succeed(command, [...args, "add-ons-process.js", url], { cwd: CONSUMER, env: OFFLINE }),
    ),
  ).toEqual([ADD_ONS, SHOP]);
});

test.each(["2023-03-01", "2026-04-26"])(
  "workerd at %s runs the job, on a client that outlives an abandoned request",
  async (compatibilityDate) => {
    const { sandbox, url } = await service();
    const worker = startWorker("workerd.js", {
      compatibilityDate,
      d1Databases: ["DB"],
      r2Buckets: ["BUCKET"],
      bindings: { SERVICE: url },
    });
    const read = async (path) => (await worker.dispatchFetch(`http://worker.test${path}`)).json();
    sandbox.inject("account_rules", "stall_after");
    const abandoned = worker.dispatchFetch("http://worker.test/abandon");
    await vi.waitUntil(() => sandbox.requests.length > 0, 20_000);
    expect(await Promise.all([read("/price"), abandoned.then(() => read("/price"))])).toMatchObject(
      [{ uc: "50000" }, { uc: "50000" }],
    );
    expect([await read("/job"), sandbox.ledger.length]).toEqual([SUMMARY, 51]);
    expect(await read("/add-ons")).toEqual(ADD_ONS);
    expect(await buyFromShop((await worker.ready).origin)).toEqual(SHOP);
    expect(sandbox.ledger).toHaveLength(54);
  },
);

test("Vercel's edge runtime runs the job", async () => {
  const { sandbox, url } = await service();
  const runtime = new EdgeRuntime({
    initialCode: bundle("portable.js", { format: "iife", globalName: "sdk" }),
  });
  expect([
    await runtime.evaluate(`sdk.runJob(sdk.connect("${url}"))`),
    sandbox.ledger.length,
  ]).toEqual([SUMMARY, 51]);
  expect(await runtime.evaluate(`sdk.runAddOns("${url}")`)).toEqual(ADD_ONS);
  const shopping = `sdk.openShop("${url}").then(({ handler }) =>
    sdk.buyFromShop("http://shop.test", (to, init) => handler(new Request(to, init))))`;
  expect(await runtime.evaluate(shopping)).toEqual(SHOP);
});

test("the handler sells under Hono on Node", async () => {
  const { sandbox, url } = await service();
  const { handler } = await openShop(url);
  const app = await serve(new Hono().all("/shop/*", ({ req }) => handler(req.raw)).fetch);
  onTestFinished(app.close);
  expect(await buyFromShop(app.url)).toEqual(SHOP);
  expect(sandbox.ledger).toHaveLength(1);
});

test("the handler sells under Express, and says so if express.json() comes first", async () => {
  const { sandbox, url } = await service();
  const errors = [];
  const { handler } = await openShop(url, { onError: (error) => errors.push(error.message) });
  const shop = getRequestListener(handler, { overrideGlobalObjects: false });
  const app = express().use("/right/shop", shop).use(express.json()).use("/wrong/shop", shop);
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  expect([await buyFromShop(`${origin}/right`), errors]).toEqual([SHOP, []]);
  expect((await failure(buyFromShop(`${origin}/wrong`))).code).toBe("unavailable");
  expect([errors, sandbox.ledger.length]).toEqual([
    [expect.stringContaining("such as express.json()")],
    1,
  ]);
});

test("the portable entries need no process, Buffer, File, AbortSignal.any or new Function", async () => {
  const names =
    "AbortController Blob FormData Headers ReadableStream Request Response TextDecoder TextEncoder URL URLSearchParams atob btoa clearTimeout crypto setTimeout structuredClone";
  const globals = {
    ...Object.fromEntries(names.split(" ").map((name) => [name, globalThis[name]])),
    AbortSignal: class {},
  };
  const code = `${bundle("portable.js", { format: "iife", globalName: "sdk" })}
    const evolink = sdk.connect("https://sandbox.invalid", { fetch: sdk.createSandbox().fetch });
    Promise.all([sdk.runJob(evolink), sdk.createTools(evolink)[0].execute({})]);`;
  const [summary, found] = await runInNewContext(code, globals, {
    contextCodeGeneration: { strings: false },
  });
  expect([summary, found.structuredContent.total_matches]).toEqual([SUMMARY, 187]);
});

test("a production build of Next.js, with a base path, trailing slashes, middleware and a cache of other fetches", async () => {
  const { sandbox, url } = await service();
  const options = {
    cwd: join(CONSUMER, "next"),
    env: { ...OFFLINE, PACKAGES_ROOT: HERE, SERVICE: url },
  };
  await succeed(binary("next"), ["build"], options);
  const { child, printed } = start(
    binary("next"),
    ["start", "--hostname", "127.0.0.1", "--port", "0"],
    options,
  );
  onTestFinished(() => child.kill());
  const origin = `${await printed(/http:\/\/127\.0\.0\.1:\d+/)}/app`;
  await printed(/Ready/);
  for (const tasks of [51, 102]) {
    expect([
      await (await fetch(`${origin}/job?service=${url}`)).json(),
      sandbox.ledger.length,
    ]).toEqual([SUMMARY, tasks]);
  }
  expect(sandbox.requests.filter(({ path }) => path === "/control")).toHaveLength(1);
  expect(await buyFromShop(origin)).toEqual(SHOP);

  const as = (headers) => createClient({ baseUrl: `${origin}/shop`, headers });
  const large = { prompt: "a", image_start: new Blob([png(), new Uint8Array(12e6)]) };
  expect(await failure(as({ "x-user": "ann" }).start("clip", large))).toMatchObject({
    code: "file_too_large",
    message: expect.stringMatching(/Only 10\d{6} of its 12000010 bytes/),
  });
  for (const call of [() => as().start("clip", { prompt: "a" }), () => collect(as().watch("a"))])
    expect((await failure(call())).code).toBe("unauthorized");
  expect(sandbox.ledger).toHaveLength(103);
});
