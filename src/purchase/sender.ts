import type { Budget } from "../core/amounts.js";
import type { Uploader } from "../files/input-files.js";
import type { ClientCall } from "../ledger/context.js";
import type { Entry } from "../ledger/entry.js";
import type { Approved } from "../ledger/records.js";
import type { Receipt } from "./post.js";
import type { PreparedPurchase } from "./prepare.js";
import type { ParsedRequest } from "./request.js";

/** A request that may be sent, and all that sending its items needs. */
export interface Sender {
  call: ClientCall;
  request: ParsedRequest;
  /** The client's and the request's. */
  budgets: Budget[];
  /** Absent if every item has a task or a recorded payload. */
  prepared: PreparedPurchase | undefined;
  upload: Uploader;
  /** How long a single request waits for its turn under a rate limit. */
  patienceMs?: number;
  /** Runs just before each attempt is claimed. If it throws, nothing is sent. */
  beforeAttempt?: (entry: Entry) => Promise<void>;
}

export type Accepted = Receipt & { approved: Approved };
