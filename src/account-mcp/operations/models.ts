import * as z from "zod/mini";
import { text } from "../../core/arguments.js";
import { gives, type Items, list, optional, read, snakePage, upTo, write } from "./operation.js";

/** What a model call gives. Accepted does not mean completed: follow a task with `waitForTask`. */
export type ModelResponse = {
  status: number;
  request_id: string;
  credits_charged: number | null;
  content_type: string;
  response?: unknown;
  events?: unknown[];
};

const modelName = text(1, 200);

const call = {
  body: z.record(z.string(), z.unknown()),
  client_request_id: optional(z.uuidv4()),
  model: optional(modelName),
  files: optional(z.record(z.string(), list(text(0, 100), 10))),
};

export const MAX_EDIT_FILES = 20;

const invoke = write("models:invoke", call, gives<ModelResponse>());

export const modelOperations = {
  list_models: read(
    "models:read",
    { query: upTo(100), type: upTo(30), ...snakePage },
    gives<Items & { total: number; page: number; page_size: number }>(),
  ),
  get_model_schema: read("models:read", { model: modelName }),
  get_api_guide: read("models:read", {
    format: optional(
      z.enum(["openai", "responses", "anthropic", "gemini", "image", "video", "mcp"]),
    ),
  }),
  chat_completion: invoke,
  create_response: invoke,
  create_message: invoke,
  generate_content: write("models:invoke", { ...call, model: modelName }, gives<ModelResponse>()),
  generate_image: invoke,
  generate_image_sync: invoke,
  edit_image: write(
    "models:invoke",
    call,
    gives<ModelResponse>(),
    [
      ({ files = {} }) => Object.values(files).flat().length <= MAX_EDIT_FILES,
      `At most ${MAX_EDIT_FILES} files in all`,
    ],
    [({ files }) => (files?.mask?.length ?? 0) <= 1, "At most one mask"],
  ),
  generate_video: invoke,
  generate_video_sync: invoke,
  moderate_content: invoke,
  get_task: read("models:invoke", { task_id: text(1, 200) }),
};
