import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { start, userEnv } from "./process.js";
import { program } from "./programs.js";
import { serve } from "./serve.js";
import { temporaryFolder } from "./setup.js";

export const CLI = program("src/cli/main.ts");

/** The binary in a new folder, as a new user unless `more` has the `env` of another. A line is split at its spaces, and what follows it is not. */
export async function inFolder(sandbox, more = {}) {
  const [cwd, home] = [temporaryFolder(), temporaryFolder()];
  const { env: service, close = () => {} } = sandbox ? await serve(sandbox.fetch) : {};
  onTestFinished(close);
  const env = { ...service, ...userEnv(home), ...more };
  const text = (line, ...more) =>
    start(process.execPath, [CLI, ...line.split(" "), ...more, ...(sandbox ? [] : ["--sandbox"])], {
      cwd,
      env,
    });
  const launch = (line, ...more) => text(line, ...more, "--json");
  const runWith = async (line, ...more) => {
    const { code, stdout, stderr } = await launch(line, ...more).ended;
    return { exit: code, stderr, ...JSON.parse(stdout || "{}") };
  };
  return {
    cwd,
    home,
    env,
    text,
    launch,
    runWith,
    run: (line) => runWith(line),
    write: (name, content) => writeFileSync(join(cwd, name), content),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
  };
}
