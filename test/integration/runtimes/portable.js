export * as account from "evolink-sdk/account-mcp";
export * as batch from "evolink-sdk/batch";
export * as pricing from "evolink-sdk/pricing";
export { createSandbox } from "evolink-sdk/testing";
export { createTools } from "evolink-sdk/tools";
export { runAddOns } from "./add-ons.js";
export { connect, runJob } from "./job.js";
export { buyFromShop, openShop } from "./shop.js";
