import { randomId } from "../core/hash.js";
import { defined } from "../core/json.js";

/** Up to this size a form is sent from memory, which any `fetch` can do. */
const IN_MEMORY_BYTES = 8 * 1024 * 1024;

/**
 * A form with one file, as a Blob whose type names its boundary. A `FormData` would not do, since
 * a `fetch` from a package only knows its own.
 */
export async function toMultipart(
  fields: { file_name: string; upload_path?: string },
  file: Blob,
): Promise<Blob> {
  const boundary = `evolink-${randomId()}`;
  const head = (name: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; name="${name}"`;
  const texts = Object.entries(defined(fields)).map(
    ([name, value]) => `${head(name)}\r\n\r\n${value}\r\n`,
  );
  const fileName = fields.file_name.replace(/["\r\n]/g, encodeURIComponent);
  const fileHead = `${head("file")}; filename="${fileName}"\r\nContent-Type: ${file.type}\r\n\r\n`;
  const content = file.size <= IN_MEMORY_BYTES ? await file.arrayBuffer() : file;
  const type = `multipart/form-data; boundary=${boundary}`;
  return new Blob([...texts, fileHead, content, `\r\n--${boundary}--\r\n`], { type });
}
