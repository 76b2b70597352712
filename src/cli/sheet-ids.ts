// A batch is known by its sheet's path, so the same line buys only the rows that are new.
import { randomUUID } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { parse } from "node:path";
import type { EvoLink } from "evolink-sdk";
import { allRequests, isOwn, loadDetails } from "./purchases.js";
import { UsageError } from "./read-json.js";
import type { Source } from "./read-rows.js";
import { Records, statePath } from "./settings.js";

/** Version 1 of the record of one id that a sheet was bought under. They are numbered from 0, so two runs cannot both take a place. */
const sheetRecords = new Records<{ version: 1; id: string }>(() => statePath("sheets"));

/** Every id that a sheet has been bought under, the latest last. */
export async function idsOf(source: Source): Promise<string[]> {
  const ids: string[] = [];
  for (
    let next = await sheetRecords.get(keyOf(source, 0));
    next;
    next = await sheetRecords.get(keyOf(source, ids.length))
  )
    ids.push(next.id);
  return ids;
}

/**
 * This account's latest id for a sheet, passing over those that have bought nothing. A sheet that
 * only another account has bought may be this one's under a former key, so it is refused.
 */
export async function findId(evolink: EvoLink, source: Source): Promise<string | undefined> {
  const recorded = await idsOf(source);
  const ids = recorded.length > 0 ? recorded : await unrecordedIds(evolink, source);
  let unused: string | undefined;
  for (const id of ids.toReversed()) {
    if (!(await isOwn(evolink, await loadDetails(id)))) continue;
    if (await boughtAt(evolink, id)) return id;
    unused ??= id;
  }
  if (unused ?? ids.length === 0) return unused;
  throw new UsageError(
    `${source.path} was bought with another account. Use that account, or pass --new to buy it afresh.`,
  );
}

/** The id for a sheet that has none. Of two first runs, both get the same. */
export async function firstId(source: Source): Promise<string> {
  const stem = [...parse(source.path).name.replace(/[^\p{L}\p{N}_-]+/gu, "_")]
    .slice(0, 40)
    .join("");
  const id = `${stem.replace(/^-/, "_")}-${randomUUID().slice(0, 8)}`;
  return (await sheetRecords.setOnce(keyOf(source, 0), { version: 1, id })).id;
}

/** Makes an id the sheet's latest. */
export async function recordId(source: Source, id: string): Promise<void> {
  for (let ids = await idsOf(source); ids.at(-1) !== id; ids = await idsOf(source))
    await sheetRecords.setOnce(keyOf(source, ids.length), { version: 1, id });
}

/** An earlier release kept a sheet's path only with its purchase. */
async function unrecordedIds(evolink: EvoLink, source: Source): Promise<string[]> {
  const found: { id: string; at: number }[] = [];
  for (const { client_request_id: id, ...request } of allRequests()) {
    const path = "inputs" in request ? (await loadDetails(id)).source?.path : undefined;
    const at = path && keyOf({ path }, 0) === keyOf(source, 0) && (await boughtAt(evolink, id));
    if (at) found.push({ id, at });
  }
  return found.sort((a, b) => a.at - b.at).map(({ id }) => id);
}

/** When one of a batch's rows was sent, if any was. */
async function boughtAt({ orders }: EvoLink, id: string): Promise<number | undefined> {
  for (const item of Object.keys((await loadDetails(id)).prompts ?? {})) {
    const order = await orders.get(`${id}.${item}`);
    if (order && order.state !== "refused") return order.created_at ?? 1;
  }
  return undefined;
}

/** The sheets of one workbook share their ids, since a row is known by its content. */
function keyOf({ path }: Pick<Source, "path">, number: number): string {
  return `${number} ${existsSync(path) ? realpathSync(path) : path}`;
}
