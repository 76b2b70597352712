import { accountOperations } from "./account.js";
import { billingOperations } from "./billing.js";
import { fileOperations } from "./files.js";
import { keyOperations } from "./keys.js";
import { modelOperations } from "./models.js";
import type { Operation } from "./operation.js";
import { usageOperations } from "./usage.js";

/** Every operation, by name. */
const TABLE = {
  ...accountOperations,
  ...modelOperations,
  ...fileOperations,
  ...keyOperations,
  ...billingOperations,
  ...usageOperations,
};

export const OPERATIONS: Record<OperationName, Operation> = TABLE;

/** The input and data of each operation, and whether it writes. */
export type Operations = {
  [N in keyof typeof TABLE]: {
    /** What it takes. */
    input: NonNullable<(typeof TABLE)[N]["types"]>["input"];
    /** What its first execution gives. */
    data: NonNullable<(typeof TABLE)[N]["types"]>["data"];
    /** It needs an idempotency key. */
    writes: (typeof TABLE)[N]["writes"];
  };
};

/** The name of one of the 62 operations. */
export type OperationName = keyof Operations;

/** The operations that give a list. */
export type ListName = Extract<OperationName, `list_${string}`>;

/** What an operation takes, in the service's own spelling. */
export type OperationInput<N extends OperationName> = Operations[N]["input"];

/** What an operation's first execution gives. */
export type OperationData<N extends OperationName> = Operations[N]["data"];
