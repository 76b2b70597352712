// What 0.4 keeps in the user's data folder.
import { mkdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileJournal } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import { expect, onTestFinished, test } from "vitest";
import { inFolder } from "../support/cli.js";
import { ROOT } from "../support/programs.js";

test("version 1 of a sheet's id, a folder that was taken over, the server's secret and a sign-in", async () => {
  const tokens = new Set();
  const sandbox = createSandbox({ taskSeconds: 0, accountOf: (token) => tokens.add(token) && "" });
  const { cwd, env, write, run, text } = await inFolder(sandbox, { EVOLINK_API_KEY: "" });
  const stored = readFileSync(join(ROOT, "test/fixtures/stored/cli-records-v1.json"), "utf8")
    .replaceAll("<folder>", realpathSync(cwd))
    .replace("<service>", env.EVOLINK_BASE_URL);
  for (const [folder, records] of Object.entries(JSON.parse(stored)))
    for (const [key, record] of Object.entries(records))
      await fileJournal(join(env.XDG_DATA_HOME, "evolink-sdk", folder)).set(
        key,
        JSON.stringify(record),
      );
  mkdirSync(join(cwd, ".evolink/journal"), { recursive: true });
  write("rows.csv", "prompt\na cup\n");

  expect(await run("batch z-image-turbo rows.csv --max-cost 1")).toMatchObject({
    exit: 0,
    client_request_id: "rows-0a1b2c3d",
    stderr: expect.not.stringContaining("are now kept in"),
  });
  expect(tokens).toContain("stored-access-token");
  const { child, printed } = text("mcp --http --port 0");
  onTestFinished(() => child.kill());
  expect(await printed(/http:\S+/)).toContain(
    "/0123456789abcdef0123456789abcdef0123456789abcdef/mcp",
  );
});
