import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(EVOLINK_|npm_|NODE_ENV|NODE_PATH|VITEST)/i.test(name),
);

/** Where the binary keeps a user's state. */
export const userEnv = (folder) => ({
  XDG_DATA_HOME: join(folder, "data"),
  XDG_STATE_HOME: join(folder, "state"),
});

const OWN_HOME = mkdtempSync(join(tmpdir(), "evolink-"));
process.once("exit", () => rmSync(OWN_HOME, { recursive: true, force: true }));

/** The environment without a real key or sign-in, so that no test can spend. */
export const SAFE_ENV = { ...Object.fromEntries(inherited), ...userEnv(OWN_HOME), NO_COLOR: "1" };

/** Starts a program. `ended` gives its exit code and output. */
export function start(command, args, { env, input, ...options } = {}) {
  const child = spawn(command, args, { ...options, env: { ...SAFE_ENV, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const ended = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => pattern.test(output.stdout) && resolve(pattern.exec(output.stdout)[0]);
      child.stdout.on("data", look);
      ended.then(() => reject(new Error(`It ended before printing ${pattern}: ${output.stderr}`)));
      look();
    });
  return { child, ended, printed };
}

/** Runs a program that must succeed, and gives what it printed. */
export async function succeed(command, args, options) {
  const { code, stdout, stderr } = await start(command, args, options).ended;
  if (code !== 0)
    throw new Error(`${command} ${args.join(" ")} ended with ${code}:\n${stdout}\n${stderr}`);
  return stdout;
}
