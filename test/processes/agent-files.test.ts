// What the binary's MCP server lets an agent see, keep and spend.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PhotonImage } from "@cf-wasm/photon/node";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createSandbox } from "evolink-sdk/testing";
import { expect, onTestFinished, test } from "vitest";
import { CLI } from "../support/cli.js";
import { SAFE_ENV, start, userEnv } from "../support/process.js";
import { serve } from "../support/serve.js";
import { IMAGE, png, temporaryFolder } from "../support/setup.js";

/** A host that declines every question unseen. */
async function host(args, env) {
  const mcp = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  mcp.setRequestHandler(ElicitRequestSchema, () => ({ action: "decline" }));
  const options = {
    cwd: temporaryFolder(),
    env: { ...SAFE_ENV, ...userEnv(env?.XDG_STATE_HOME ?? temporaryFolder()), ...env },
    stderr: "ignore",
  };
  await mcp.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, "mcp", ...args],
      ...options,
    }),
  );
  onTestFinished(() => mcp.close());
  const call = async (name, input) => {
    const { structuredContent, content } = await mcp.callTool({ name, arguments: input });
    return { ...structuredContent, content, text: content[0].text };
  };
  const buy = async (prompt) => {
    const request = { ...IMAGE, input: { prompt } };
    return call("generate_image", {
      ...request,
      pricing_quote: (await call("estimate_cost", request)).pricing_quote,
    });
  };
  return { call, buy };
}

async function service(picture) {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { env, close } = await serve((request) =>
    picture && request.url.includes("/results/") ? new Response(picture()) : sandbox.fetch(request),
  );
  onTestFinished(close);
  return { sandbox, env };
}

test("a large picture comes with a small thumbnail on white, and a broken one as its link alone", async () => {
  const noise = Uint8Array.from({ length: 1200 * 800 * 4 }, (_, at) =>
    at % 4 === 3 ? 0 : (at * at) % 251,
  );
  const pictures = [new PhotonImage(noise, 1200, 800).get_bytes(), png()];
  const { buy } = await host(["--no-ask"], (await service(() => pictures.shift())).env);
  const { data, mimeType } = (await buy("large")).content.at(-1);
  const shown = PhotonImage.new_from_byteslice(Buffer.from(data, "base64"));
  expect([mimeType, shown.get_width(), ...shown.get_raw_pixels().slice(0, 3)]).toEqual([
    "image/jpeg",
    512,
    255,
    255,
    255,
  ]);
  expect((await buy("broken")).content.map(({ type }) => type)).toEqual(["text", "resource_link"]);
});

test("with -o, the agent is told each saved path, and can use only those files", async () => {
  const out = temporaryFolder();
  writeFileSync(join(out, "private.png"), png());
  const { buy, call } = await host(["--no-ask", "-o", out], (await service()).env);
  const { saved_files, text } = await buy("a");
  expect(text).toContain(`Saved: ${out}`);
  expect(await call("upload_file", { file_path: saved_files[0] })).toMatchObject({
    mime_type: "image/png",
  });
  expect((await call("upload_file", { file_path: join(out, "private.png") })).text).toContain(
    "allow a folder",
  );
});

test("a budget with --per outlasts a restart, in the user's own state folder", async () => {
  const { sandbox, env } = await service();
  const own = { ...env, XDG_STATE_HOME: temporaryFolder() };
  const endings = [];
  for (const prompt of ["a", "b"]) {
    const { status, error } = await (
      await host("--no-ask --budget 0.005 --per day".split(" "), own)
    ).buy(prompt);
    endings.push(error?.code ?? status);
  }
  expect([endings, sandbox.ledger.length]).toEqual([["completed", "budget_exceeded"], 1]);
});

test("a refusal names --no-ask, a ~ is expanded, and an unseen character hides no file", async () => {
  const HOME = temporaryFolder();
  mkdirSync(join(HOME, "Pictures"));
  writeFileSync(join(HOME, "Pictures/9.41\u202fAM.png"), png());
  const { buy, call } = await host(["--sandbox", "~/Pictures"], { HOME });
  expect(await buy("a")).toMatchObject({
    error: { code: "not_approved" },
    text: expect.stringContaining("--no-ask"),
  });
  expect(
    await call("upload_file", { file_path: join(HOME, "Pictures/9.41 AM.png") }),
  ).toMatchObject({ mime_type: "image/png" });
  const missing = await start(process.execPath, [CLI, "mcp", "--sandbox", "~/Photos"], {
    env: { HOME },
  }).ended;
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining(join(HOME, "Photos")) });
});
