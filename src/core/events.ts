import type { Money } from "./amounts.js";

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
  | {
      /** A request or batch has passed its quote and cap. `estimate` is `null` unless it is complete. */
      type: "approved";
      client_request_id: string;
      model: string;
      items: number;
      estimate: Money | null;
    }
  | {
      /** A request has its task. */
      type: "accepted";
      client_request_id: string;
      task_id: string;
      replayed: boolean;
      reserved: Money | null;
    }
  | {
      /** A task has been seen to end. */
      type: "ended";
      client_request_id: string | null;
      task_id: string;
      status: string;
      cost: Money | null;
    };

export interface Emitter {
  onEvent?: (event: EvoLinkEvent) => unknown;
}

/** A listener that throws, or rejects, changes nothing. */
export function emit({ onEvent }: Emitter, event: EvoLinkEvent): void {
  if (onEvent) (async () => onEvent(structuredClone(event)))().catch(() => undefined);
}
