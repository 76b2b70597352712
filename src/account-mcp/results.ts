import type { OperationData, OperationName, Operations } from "./operations/index.js";
import type { Open } from "./operations/operation.js";

/** What the outcome of every write has. */
export interface WriteBase {
  /** The key that it was sent under. Any repeat must use this one. */
  idempotencyKey: string;
  /** For `get_execution`; `null` if the service gave none. */
  execution_id: string | null;
}

/** The write took effect in this call. */
export interface FirstResult<Data> extends WriteBase {
  /** Tells the outcomes apart. */
  outcome: "completed";
  /** The full result. No repeat gives it again. */
  data: Data;
}

/** The write took effect earlier under this key. */
export interface Replay extends WriteBase {
  /** Tells the outcomes apart. */
  outcome: "replayed";
  /** Identifiers only: no data, and no secret. */
  receipt: Open;
}

/** The write is still running (`execution_pending`), or may have taken effect (`execution_unknown`). Pass it to `settle`. */
export interface Unresolved<Outcome extends string = "execution_pending" | "execution_unknown">
  extends WriteBase {
  /** Tells the outcomes apart. */
  outcome: Outcome;
  /** Whatever identifiers are known, such as a `request_id`. */
  receipt: Open;
}

/** How a write ended. Narrow on `outcome` before reading `data`. */
export type WriteResult<Data = Open> =
  FirstResult<Data> | Replay | Unresolved<"execution_pending"> | Unresolved<"execution_unknown">;

/** What `call` gives: the data for a read, a {@link WriteResult} for a write. */
export type OperationResult<N extends OperationName> = Operations[N]["writes"] extends true
  ? WriteResult<OperationData<N>>
  : OperationData<N>;
