import * as z from "zod/mini";
import { integer, text } from "../../core/arguments.js";
import type { AccountAction } from "./account.js";
import {
  atLeastOneSetting,
  camelPage,
  gives,
  id,
  list,
  optional,
  read,
  upTo,
  write,
} from "./operation.js";

const credits = z.nullish(z.number().check(z.gte(0)));
const title = text(1, 100);

const settings = {
  budgetCredits: credits,
  budgetAlertThresholdCredits: credits,
  rpmLimit: z.nullish(integer(1, 100_000)),
  contentLoggingEnabled: optional(z.boolean()),
};

export const keyOperations = {
  list_api_keys: read("keys:read", { ...camelPage, search: upTo(200) }),
  get_api_key: read("keys:read", { key_id: id }),
  create_api_key: write("keys:write", {
    title,
    ...settings,
    appName: upTo(100),
    purpose: upTo(200),
    modelScope: z.nullish(list(id, 200)),
  }),
  update_api_key: write(
    "keys:write",
    { key_id: id, title: optional(title), ...settings },
    gives(),
    atLeastOneSetting(1),
  ),
  set_api_key_status: write("keys:write", { key_id: id, status: z.enum(["active", "disabled"]) }),
  delete_api_key: write(
    "keys:write",
    { key_id: id },
    gives<{ id: string; status: "deleted"; deletedAt: string }>(),
  ),
  start_reveal_key_action: write("keys:secrets", { key_id: id }, gives<AccountAction>()),
  reveal_api_key: write(
    "keys:secrets",
    { action_id: id },
    gives<{ action_id: string; key_id: string; key: string }>(),
  ),
};
