import { type FileHandle, mkdir, readdir, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { EvoLink } from "../client/client.js";
import { systemClock } from "../core/clock.js";
import { openDeadline } from "../core/deadline.js";
import { invalid, toEvoLinkError, withFields } from "../core/errors.js";
import { downloadResult } from "../files/download-result.js";
import { identifyResult, safeName } from "../files/result-file.js";
import { discard } from "../http/body.js";
import { Cache } from "../http/cache.js";
import type { CallOptions } from "../http/call.js";
import { withRetries } from "../http/retry.js";
import { verdict } from "../purchase/verdict.js";
import type { Task } from "../tasks/service/task.js";
import { toPath, writeWhole } from "./write-whole.js";

/** The links that this process has lately saved files from. Another link replaces the file. */
const sources = new Cache(systemClock);

/**
 * Streams a completed task's results to a folder, as `<task id>-<n>.<extension>`, and returns their
 * paths in order. A file gets its name only once it is whole, so one that is there is not
 * downloaded again.
 *
 * @example
 * ```ts
 * const paths = await saveResults(evolink, await evolink.tasks.wait(taskId), "results");
 * ```
 */
export async function saveResults(
  client: EvoLink,
  task: Task,
  directory: string | URL,
  options: CallOptions = {},
): Promise<string[]> {
  if (task?.status !== "completed")
    throw invalid(
      "task",
      `Must be a completed task, not ${task?.status ?? typeof task}. Use tasks.wait first.`,
    );
  const folder = resolve(toPath(directory));
  const { close, ...deadline } = openDeadline({ signal: options.signal }, options.timeoutMs);
  const retrying = { ...deadline, maxRetries: options.maxRetries ?? 2 };
  const paths: string[] = [];
  try {
    await mkdir(folder, { recursive: true });
    const saved = await readdir(folder);
    for (const [index, result] of task.results.entries()) {
      const { url } = result;
      const stem = `${safeName(task.id)}-${index + 1}.`;
      const name = saved.find((file) => file.startsWith(stem) && !file.includes(".", stem.length));
      const [source] = url.split("?");
      const isSame =
        (sources.get(join(folder, stem), Number.POSITIVE_INFINITY) ?? source) === source;
      const save = async (): Promise<string> =>
        write(
          await downloadResult(client.getContext(), result, {
            signal: deadline.signal,
            maxRetries: 0,
          }),
          url,
          join(folder, stem),
        );
      paths.push(name && isSame ? join(folder, name) : await withRetries(retrying, save));
      sources.set(join(folder, stem), source);
    }
    return paths;
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    const { charge } = verdict({ type: "accepted", error }, {});
    throw withFields(error, { charge, task_id: task.id });
  } finally {
    close();
  }
}

async function write(response: Response, url: string, stem: string): Promise<string> {
  const { body, extension } = await identifyResult(response, url);
  const copy = async (file: FileHandle): Promise<void> => {
    for await (const piece of body) await file.writeFile(piece);
  };
  await writeWhole(stem + extension, copy, rename).finally(() => discard(body));
  return stem + extension;
}
