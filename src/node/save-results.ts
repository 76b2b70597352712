import { type FileHandle, mkdir, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { EvoLink } from "../client.js";
import { openDeadline } from "../core/deadline.js";
import { ConnectionError, invalid, toEvoLinkError, withFields } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import { extensionOf, typeOfName } from "../files/media-file.js";
import { discard } from "../http/body.js";
import type { CallOptions } from "../http/call.js";
import type { Task } from "../tasks/task.js";
import { toPath, writeWhole } from "./write-whole.js";

/**
 * Streams a completed task's results to a folder, as `<task id>-<n>.<extension>`, and returns their paths in order.
 * A file gets its name only once it is whole. Saving again replaces it.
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
  const { signal, close } = openDeadline(options, options.timeoutMs);
  const paths: string[] = [];
  try {
    await mkdir(folder, { recursive: true });
    for (const [index, { url }] of task.results.entries()) {
      const response = await client.files.download(url, { signal, maxRetries: options.maxRetries });
      const path = join(
        folder,
        `${safeName(task.id)}-${index + 1}.${chooseExtension(url, response)}`,
      );
      await writeWhole(path, (file) => copy(response, file), rename).finally(() =>
        discard(response.body),
      );
      paths.push(path);
    }
    return paths;
  } catch (error) {
    throw withFields(toEvoLinkError(error), { charge: "accepted", task_id: task.id });
  } finally {
    close();
  }
}

async function copy({ body, headers }: Response, file: FileHandle): Promise<void> {
  let size = 0;
  for await (const piece of body ?? []) {
    await file.writeFile(piece);
    size += piece.byteLength;
  }
  const promised = Number(headers.get("content-length") ?? size);
  if (size < promised) {
    throw new ConnectionError(`The download ended after ${size} of ${promised} bytes.`, {
      code: "connection_lost",
      next_step: "Save the results again.",
    });
  }
}

/** The id comes from the service. An odd one is replaced, so that it can neither leave the folder nor collide. */
function safeName(id: string): string {
  return /^\w[\w-]{0,127}$/.test(id) ? id : `task-${hashText(id).slice(0, 16)}`;
}

function chooseExtension(url: string, { headers }: Response): string {
  const { pathname } = new URL(url);
  const served = (headers.get("content-type") ?? "").split(";")[0]?.trim().toLowerCase() ?? "";
  if (served === "image/svg+xml" || pathname.endsWith(".svg")) return "svg";
  return extensionOf(served) ?? extensionOf(typeOfName(pathname) ?? "") ?? "bin";
}
