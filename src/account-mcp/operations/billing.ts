import * as z from "zod/mini";
import { integer, text } from "../../core/arguments.js";
import { publicUrlFault } from "../../http/urls.js";
import type { AccountAction } from "./account.js";
import type { AccountFile } from "./files.js";
import {
  atLeastOneSetting,
  camelPage,
  gives,
  type Items,
  id,
  type Open,
  optional,
  read,
  upTo,
  write,
} from "./operation.js";

const threshold = optional(z.number().check(z.gt(0)));
const isPublic = (url: string): boolean =>
  url === "" || !publicUrlFault(url.replace(/^http:/i, "https:"));
const webhookUrl = optional(
  text(0, 4000).check(z.refine(isPublic, "Must be a public http(s) URL")),
);

export const billingOperations = {
  get_balance: read("billing:read", {}, gives<{ balance: number; key: Open | null }>()),
  list_credit_transactions: read("billing:read", {
    ...camelPage,
    range: optional(z.enum(["all", "7d", "30d", "90d"])),
    direction: optional(z.enum(["all", "add", "subtract"])),
  }),
  list_orders: read("billing:read", {
    ...camelPage,
    search: upTo(200),
    status: upTo(30),
    paymentType: upTo(30),
  }),
  list_billing_products: read("billing:read", {}),
  create_checkout: write(
    "billing:write",
    {
      product_id: id,
      payment_provider: optional(
        z.enum(["stripe", "paypal", "creem", "nowpayments", "alipay", "wechat"]),
      ),
      redirect: upTo(2000),
    },
    gives<{ checkout_url: string; order_no: string }>(),
  ),
  get_payment_status: read("billing:read", { order_no: id }),
  get_invoice: write(
    "billing:read files:write",
    { order_no: id },
    gives<{ order_no: string; file: AccountFile }>(),
  ),
  resend_invoice: write(
    "billing:write",
    { order_no: id },
    gives<{ order_no: string; email: string; sent: true }>(),
  ),
  list_subscriptions: read("billing:read", { ...camelPage, status: upTo(30), search: upTo(200) }),
  get_current_subscription: read("billing:read", {}, gives<{ subscription: Open | null }>()),
  cancel_subscription: write("billing:write", { subscription_no: id }, gives<AccountAction>()),
  list_redemptions: read("billing:read", { limit: optional(integer(1, 100)) }, gives<Items>()),
  redeem_code: write(
    "billing:write",
    { code: text(1, 200) },
    gives<{ credits: number; redeemed: true }>(),
  ),
  get_credit_alert: read("billing:read", {}, gives<{ webhookConfigured: boolean }>()),
  update_credit_alert: write(
    "billing:write",
    {
      threshold,
      emailEnabled: optional(z.boolean()),
      webhookEnabled: optional(z.boolean()),
      webhookUrl,
      frequencyHours: optional(z.literal([6, 12, 24])),
    },
    gives(),
    atLeastOneSetting(),
  ),
  test_credit_alert: write("billing:write", {
    delivery: optional(z.enum(["email", "webhook"])),
    webhookUrl,
    threshold,
  }),
};
