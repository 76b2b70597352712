import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import { text } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import { hashText, randomId } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { decodedSize } from "../files/media-file.js";
import { uploadParamsSchema } from "../files/upload.js";
import { publicUrlFault } from "../http/urls.js";
import type { UploadRelay } from "./relay.js";
import { defineTool, reply, type Tool } from "./tool.js";

const MAX_BASE64_BYTES = 1024 * 1024;

const { file_name, mime_type, upload_path } = uploadParamsSchema.shape;
const optionalText = z.optional(z.string().check(z.minLength(1)));

const NAME_HELP = "A plain name, without folders.";
const PATH_HELP = "A relative folder to store it in.";

export function uploadFileTool(
  client: EvoLink,
  openFile: ((path: string) => Promise<Blob>) | undefined,
): Tool {
  const shape = {
    file_url: optionalText,
    base64_data: optionalText,
    mime_type,
    file_name,
    upload_path,
  };
  const tool = defineTool({
    name: "upload_file",
    title: "Upload a file",
    description:
      "Not billed. Stores a reference image, video or audio file for about 72 hours, and gives the file_url to put in an input. Give exactly one source.",
    effect: "stores",
    shape: { ...shape, file_path: optionalText },
    help: {
      file_url: "A public HTTPS URL, without credentials.",
      base64_data: "Base64 or a data URL, of at most 1 MiB decoded.",
      file_path: "An absolute path inside the allowed folders.",
      mime_type: "Needed for bare base64.",
      file_name: `${NAME_HELP} Reusing one overwrites the earlier file.`,
      upload_path: PATH_HELP,
    },
    gives: "file_url:string mime_type:string|null expires_at:string|null",
    run: async ({ file_url, base64_data, file_path, ...params }, options) => {
      if ([file_url, base64_data, file_path].filter(Boolean).length !== 1) {
        throw invalid(
          "arguments",
          `Give exactly one of file_url, base64_data${openFile ? ", file_path" : ""}.`,
        );
      }
      if (!openFile && (file_path || /^(file:|[/~]|[a-z]:\\)/i.test(file_url ?? "")))
        throw invalid(
          file_path ? "file_path" : "file_url",
          "This server may read no files. The person must allow a folder where the server is set up, as in `mcp ~/Pictures`.",
        );
      const fault = file_url && publicUrlFault(file_url);
      if (fault) throw invalid("file_url", fault);
      const source =
        file_path && openFile
          ? await openFile(file_path)
          : (file_url ?? toDataUrl(base64_data ?? "", params.mime_type));
      const file = await client.files.upload(source, inOwnFolder(client, params), options);
      return reply(
        [`Uploaded: ${file.file_url}`, file.expires_at && `It expires at ${file.expires_at}.`],
        file,
      );
    },
  });
  const { file_path: _path, ...properties } = tool.inputSchema.properties as JsonObject;
  return openFile ? tool : { ...tool, inputSchema: { ...tool.inputSchema, properties } };
}

export function relayTools(relay: UploadRelay, client: EvoLink): Tool[] {
  return [
    defineTool({
      name: "prepare_upload",
      title: "Prepare an upload",
      description:
        "Not billed. Gives a one-use address, good for 15 minutes and 95 MiB, and a command to run where the file is. Keep the address private. Then call get_upload.",
      effect: "stores",
      shape: { file_name: file_name.def.innerType, upload_path },
      help: { file_name: `${NAME_HELP} Its extension tells the type.`, upload_path: PATH_HELP },
      gives: "upload_id:string upload_url:string command:string",
      run: async (args) => {
        const prepared = relay.prepare(inOwnFolder(client, args), client);
        return reply(
          [
            `Run this in the file's folder, then call get_upload with upload_id ${prepared.upload_id}:`,
            prepared.command,
          ],
          prepared,
        );
      },
    }),
    defineTool({
      name: "get_upload",
      title: "Get an upload",
      description:
        "Free. Tells the state of a prepared upload. Use its file_url only when the state is done.",
      shape: { upload_id: text(1, 128) },
      help: { upload_id: "From prepare_upload." },
      gives: "upload_id:string state:string file_url:string",
      run: async ({ upload_id }, options) => {
        const status = await relay.status(upload_id, options, client);
        return reply(
          [`Upload ${upload_id}: ${status.state}.`, status.file_url, status.error?.message],
          status,
        );
      },
    }),
  ];
}

/** A name that is used again overwrites its file, so tenants on one key each have a folder. */
function inOwnFolder<P extends { upload_path?: string; file_name?: string }>(
  client: EvoLink,
  params: P,
): P {
  const { accountId, tenantOn } = client.getContext();
  if (tenantOn !== "parent's key" || !params.file_name) return params;
  const folder = `${hashText(`${accountId}`).slice(0, 16)}/${params.upload_path ?? randomId()}`;
  return { ...params, upload_path: folder };
}

function toDataUrl(data: string, type: string | undefined): string {
  const header = /^data:[^,]*,/i.exec(data)?.[0];
  if (decodedSize(data.slice(header?.length).replace(/[\s=]/g, "")) > MAX_BASE64_BYTES)
    throw invalid("base64_data", "Is larger than the limit of 1 MiB, decoded.", "file_too_large");
  if (!header && !type)
    throw invalid("mime_type", "Is required for base64 that is not a data URL.");
  return header ? data : `data:;base64,${data}`;
}
