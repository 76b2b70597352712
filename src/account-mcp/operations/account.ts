import * as z from "zod/mini";
import { integer, text } from "../../core/arguments.js";
import {
  atLeastOneSetting,
  gives,
  type Items,
  id,
  type Open,
  optional,
  read,
  snakePage,
  write,
} from "./operation.js";

/** Something that the user must approve on the web. */
export type AccountAction = Open<{
  id: string;
  status?: string;
  confirmation_url: string;
  expires_at: string;
}>;

/** The service's receipt for a write. It holds identifiers, never the full result or a secret. */
export type Execution = Open<{ status: string }>;

const image = text(0, 4_000_000).check(
  z.regex(/^($|https?:\/\/|data:image\/)/i, "Must be empty, an http(s) URL or an image data URL"),
);

export const accountOperations = {
  get_capabilities: read(
    "",
    {},
    gives<{ audience: "user"; ownership: "self"; scopes: string[]; oauth: boolean }>(),
  ),
  get_profile: read("account:read", {}),
  get_account_capabilities: read(
    "account:read",
    {},
    gives<{ scopes: string[]; bound_api_key_id: string | null; free_api: unknown }>(),
  ),
  update_profile: write(
    "account:write",
    { name: optional(text(1, 100)), image: optional(image) },
    gives(),
    atLeastOneSetting(),
  ),
  list_login_records: read("account:read", { limit: optional(integer(1, 50)) }, gives<Items>()),
  get_integration_config: read("account:read", {}),
  start_account_action: write(
    "account:write",
    { kind: z.enum(["password_change", "delete_account"]) },
    gives<AccountAction>(),
  ),
  get_account_action: read(
    "account:read",
    { action_id: id },
    gives<Partial<AccountAction> & { status: string }>(),
  ),
  list_executions: read("account:read", snakePage),
  get_execution: read("account:read", { execution_id: text(0, 100) }, gives<Execution>()),
};
