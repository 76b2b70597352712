import type { Money } from "./amounts.js";

/** What the app knows an order by. */
export interface OrderLabels {
  /** The job that bought it. */
  job_id: string | null;
  /** As the request gave it. */
  metadata: Record<string, string>;
}

/** Something that the app's owner should look at. */
export interface Alert {
  /** For a fault of the key, its caps or the balance, it is the service's own code. */
  code:
    | "needs_review"
    | "possible_twin"
    | "result_not_stored"
    | "hook_failing"
    | "upload_quota_full"
    | (string & {});
  /** What has happened, and what to do. */
  message: string;
  /** The job that it concerns. */
  job_id: string | null;
  /** The order that it concerns. */
  client_request_id: string | null;
}

export function labelsOf({ job_id, metadata = {} }: Partial<OrderLabels> = {}): OrderLabels {
  return { job_id: job_id ?? null, metadata };
}

/** Something that a client has done. Events hold ids and amounts, never the key or a prompt. */
export type EvoLinkEvent =
  | {
      /** One request to the service has ended. `status` is `null` if no answer came. */
      type: "request";
      method: string;
      /** The path, without its query. */
      route: string;
      status: number | null;
      milliseconds: number;
    }
  | {
      /** A request will be sent again, after an error with this `code`. */
      type: "retry";
      code: string;
      /** `null` where the whole client backs off together. */
      pause_ms: number | null;
    }
  | (OrderLabels & {
      /** A request or batch has passed its quote and cap. `estimate` is `null` unless it is complete. */
      type: "approved";
      client_request_id: string;
      model: string;
      items: number;
      estimate: Money | null;
    })
  | (OrderLabels & {
      /** A request has its task. */
      type: "accepted";
      client_request_id: string;
      task_id: string;
      replayed: boolean;
      reserved: Money | null;
    })
  | (OrderLabels & {
      /** A task has been seen to end. */
      type: "ended";
      client_request_id: string | null;
      task_id: string;
      status: string;
      cost: Money | null;
    });

export interface Emitter {
  onEvent?: (event: EvoLinkEvent) => unknown;
}

/** A listener that throws, or rejects, changes nothing. */
export function emit({ onEvent }: Emitter, event: EvoLinkEvent): void {
  if (onEvent) (async () => onEvent(structuredClone(event)))().catch(() => undefined);
}
