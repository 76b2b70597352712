import { fromUint8Array } from "js-base64";
import pLimit from "p-limit";
import type { EvoLink } from "../client/client.js";
import { unlessStopped, withDeadline } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { downloadResult } from "../files/download-result.js";
import { typeOfBytes, typeOfName } from "../files/media-file.js";
import { readBytes } from "../http/body.js";
import { parseUrl } from "../http/urls.js";
import type { Task, TaskResult } from "../tasks/service/task.js";
import { hasEnded } from "../tasks/service/task.js";
import { noteShown } from "./recent.js";
import type { ToolContent, ToolContext } from "./tool.js";

/** How finished tasks reach the agent. */
export interface Delivery {
  client: EvoLink;
  thumbnail?: (picture: Blob, options: { signal: AbortSignal }) => Promise<Blob | Uint8Array>;
  save?: (task: Task) => Promise<string[]>;
}

/** All the pictures of one answer. As base64, that is just under the 1 MB that hosts take. */
const INLINE_BYTES = 700_000;
const THUMBNAIL_BYTES = 200_000;
const LARGEST_PICTURE_BYTES = 64 * 1024 * 1024;
/** How long an answer waits for a small picture, and for thumbnails and saving. */
const WAIT_MS = { inline: 3000, work: 8000 };

/** The links, pictures and saved paths of the tasks that have completed. A link is there whatever fails. */
export async function deliverTasks(
  delivery: Delivery,
  tasks: Task[],
  { signal }: ToolContext,
  asked: "one" | "all",
): Promise<{ lines: string[]; content: ToolContent[]; saved: { saved_files?: string[] } }> {
  const { client, thumbnail, save } = delivery;
  const completed = tasks.filter(({ status }) => status === "completed");
  const images = completed.flatMap(({ results }) => results.filter(({ kind }) => kind === "image"));
  const pictures = thumbnail ? images : images.slice(0, Number(asked === "one"));
  const waitMs = thumbnail || save ? WAIT_MS.work : WAIT_MS.inline;
  const [shown, saves] = await withDeadline({ signal, clock: client.clock }, waitMs, (deadline) =>
    Promise.all([
      pLimit(4).map(pictures, (result) =>
        unlessStopped(preview(delivery, result, deadline.signal), deadline.signal).catch(
          () => undefined,
        ),
      ),
      Promise.all(save ? completed.map((task) => saveTask(save, task, deadline.signal)) : []),
    ]),
  );
  if (!signal?.aborted)
    await noteShown(
      client,
      tasks.filter(hasEnded).map(({ id }) => id),
    );

  let room = INLINE_BYTES;
  const content = completed.flatMap(linksOf);
  for (const picture of shown) {
    room -= picture?.size ?? 0;
    if (picture && room >= 0)
      content.push({
        type: "image",
        mimeType: picture.type,
        data: fromUint8Array(new Uint8Array(await picture.arrayBuffer())),
      });
  }
  const lines = saves.flatMap((one) => one.lines);
  if (room < 0)
    lines.push("Not every picture fits in this answer. get_task shows those of one task.");
  return {
    lines,
    content,
    saved: save ? { saved_files: saves.flatMap(({ paths }) => paths) } : {},
  };
}

export function linksOf({ id, results }: Task): ToolContent[] {
  return results.map(({ url, stored_url = url, kind }, index) => {
    const mimeType = typeOfName(parseUrl(url)?.pathname ?? "");
    const uri = parseUrl(stored_url) ? stored_url : url;
    return {
      type: "resource_link",
      uri,
      name: `${id} ${kind} ${index + 1}`,
      ...(mimeType && { mimeType }),
    };
  });
}

/** A thumbnail or, where none can be made, the picture itself if it is small. */
async function preview(
  { client, thumbnail }: Delivery,
  result: TaskResult,
  signal: AbortSignal,
): Promise<Blob | undefined> {
  const response = await downloadResult(client.getContext(), result, { signal, maxRetries: 0 });
  const mostBytes = thumbnail ? LARGEST_PICTURE_BYTES : INLINE_BYTES;
  const isTooLarge = Number(response.headers.get("content-length")) > mostBytes;
  const pieces =
    response.body && (await readBytes(response.body, isTooLarge ? 0 : mostBytes, signal));
  if (!pieces) return undefined;
  const picture = new Blob(pieces);
  const small = thumbnail
    ? new Blob([(await thumbnail(picture, { signal })) as BlobPart])
    : picture;
  const type = (await typeOfBytes(small)) ?? "";
  const fits = !thumbnail || small.size < THUMBNAIL_BYTES;
  return fits && /^image\/(jpeg|png|gif|webp)$/.test(type)
    ? small.slice(0, small.size, type)
    : undefined;
}

/** Saving goes on after the answer, if it takes longer than that may. */
async function saveTask(
  save: NonNullable<Delivery["save"]>,
  task: Task,
  signal: AbortSignal,
): Promise<{ paths: string[]; lines: string[] }> {
  try {
    const paths = await unlessStopped(save(task), signal);
    return { paths, lines: paths.map((path) => `Saved: ${path}`) };
  } catch (error) {
    const why = signal.aborted ? "is still being saved" : `was not saved (${messageOf(error)})`;
    return { paths: [], lines: [`Task ${task.id} ${why}. Call get_task again for its path.`] };
  }
}
