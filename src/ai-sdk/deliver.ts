import pLimit from "p-limit";
import type { MediaType } from "../catalog/reference.js";
import type { EvoLink } from "../client/client.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { downloadResult } from "../files/download-result.js";
import { identifyResult } from "../files/result-file.js";
import { withVerdict } from "../purchase/verdict.js";
import type { Purchases } from "./buy.js";
import { conclude } from "./buy.js";
import type { Bought } from "./buy-one.js";
import type { AiAnswer, AiCall, ResultMetadata } from "./types.js";

export interface Downloaded {
  data: Uint8Array;
  mediaType: string;
  metadata: ResultMetadata;
}

/** Downloads what a call has bought. It never gives an empty list, since the AI SDK would then call again. */
export async function deliver(
  client: EvoLink,
  purchases: Purchases,
  kind: MediaType,
  { abortSignal }: AiCall,
): Promise<AiAnswer & { files: Downloaded[] }> {
  const files: Downloaded[] = [];
  const bought: Bought[] = [];
  const errors: EvoLinkError[] = [];
  for (const one of purchases.bought) {
    try {
      files.push(...(await download(client, one, kind, abortSignal)));
      bought.push(one);
    } catch (error) {
      errors.push(afterPurchase(error, one));
    }
  }
  return {
    ...toAnswer(conclude({ ...purchases, bought }, errors, purchases.bought.length)),
    files,
  };
}

export function toAnswer({ bought, warnings }: Purchases): AiAnswer {
  const all = [...warnings, ...bought.flatMap((one) => one.warnings)];
  return {
    warnings: [...new Map(all.map((warning) => [JSON.stringify(warning), warning])).values()],
    response: { timestamp: new Date(), modelId: bought[0]?.model ?? "", headers: undefined },
  };
}

export function afterPurchase(thrown: unknown, { task_id }: { task_id: string }): EvoLinkError {
  return withVerdict({ type: "accepted", error: toEvoLinkError(thrown) }, { task_id }, {});
}

async function download(
  client: EvoLink,
  { task, task_id, model, client_request_id }: Bought,
  kind: MediaType,
  signal: AbortSignal | undefined,
): Promise<Downloaded[]> {
  const results = task?.results.filter((result) => result.kind === kind) ?? [];
  if (results.length === 0)
    throw new EvoLinkError(`Task ${task_id} completed with no ${kind}.`, {
      code: "no_output",
      next_step: "It may have been charged. Another try is a new purchase.",
    });
  return pLimit(1).map(results, async (result) => {
    const response = await downloadResult(client.getContext(), result, { signal });
    const { body, mime_type } = await identifyResult(response, result.url);
    const url = result.stored_url ?? result.url;
    return {
      data: new Uint8Array(await new Response(body).arrayBuffer()),
      mediaType: mime_type,
      metadata: { task_id, model, client_request_id, cost: task?.cost ?? null, url },
    };
  });
}
