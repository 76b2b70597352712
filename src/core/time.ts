import { invalid } from "./errors.js";

/** A moment: a `Date`, ISO 8601 (UTC unless it has an offset), Unix seconds, an age such as `30m`, `2h` or `7d`, or `today`, which begins at midnight UTC. */
export type TimeInput = Date | string | number;

/** A span of creation times in Unix seconds, both ends included. */
export interface TimeWindow {
  since: number;
  until: number;
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const ISO = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:?\d\d)?)?$/;
const LATEST_SECONDS = 1e11;

export function toWindow(
  { since, until }: { since?: unknown; until?: unknown },
  now: number,
): TimeWindow {
  const window = {
    since: since === undefined ? Number.NEGATIVE_INFINITY : toSeconds(since, "since", now),
    until: until === undefined ? Number.POSITIVE_INFINITY : toSeconds(until, "until", now),
  };
  if (window.since > window.until) throw invalid("since", "Is later than until.");
  return window;
}

function toSeconds(value: unknown, path: string, now: number): number {
  return Math.floor(toMilliseconds(value, path, now) / 1000);
}

export function toMilliseconds(value: unknown, path: string, now: number): number {
  const seconds =
    value instanceof Date ? value.getTime() / 1000 : fromText(String(value).trim(), now);
  if (seconds >= LATEST_SECONDS)
    throw invalid(path, "Looks like milliseconds. Give Unix seconds, or a Date.");
  if (!(seconds > -LATEST_SECONDS))
    throw invalid(
      path,
      "Must be a Date, an ISO 8601 time, Unix seconds, or an age such as 30m, 2h or 7d.",
    );
  return Math.round(seconds * 1000);
}

function fromText(text: string, now: number): number {
  if (/^today$/i.test(text)) return Math.floor(now / 86_400_000) * 86_400;
  // Capital M may mean months, so it is not read as minutes.
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([smhdwHDW])?$/.exec(text) ?? [];
  if (amount)
    return unit
      ? now / 1000 - Number(amount) * (UNIT_SECONDS[unit.toLowerCase()] ?? 0)
      : Number(amount);
  const [, day = "", time = "00:00", zone = "z"] = ISO.exec(text.toLowerCase()) ?? [];
  const isRealDay = new Date(day).toJSON()?.startsWith(day);
  return isRealDay
    ? Date.parse(`${day}T${time}${zone.toUpperCase().replace(/(\d\d)(\d\d)/, "$1:$2")}`) / 1000
    : Number.NaN;
}
