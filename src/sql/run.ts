import { systemClock } from "../core/clock.js";
import { EvoLinkError, invalid, messageOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Dialect } from "./migrations.js";

/** Runs one statement with bound parameters, and gives its rows as objects: none for one that returns none. */
export type SqlQuery = (
  sql: string,
  params: (string | number)[],
) => readonly unknown[] | PromiseLike<readonly unknown[]>;

export type Run = (sql: string, params?: (string | number)[]) => Promise<JsonObject[]>;

/** The database has rolled the statement back because of another, so it is safe to run again. */
const CONFLICT =
  /\b(40001|40P01|SQLITE_BUSY)\b|could not serialize|deadlock detected|database is locked/;
const RETRIES = { most: 60, firstPauseMs: 5, longestPauseMs: 500 };

/** Runs statements whose placeholders are `?`. */
export function runnerFor(dialect: Dialect, query: SqlQuery): Run {
  return async (sql, params = []) => {
    let count = 0;
    const text = dialect === "postgres" ? sql.replaceAll("?", () => `$${++count}`) : sql;
    for (let retries = 0; ; retries++) {
      try {
        const rows = await query(text, params);
        if (Array.isArray(rows)) return rows;
        throw new Error("its query function must return an array of rows");
      } catch (cause) {
        // Some drivers keep the database's own words in the cause.
        const causes = [cause, Object(cause).cause].filter(Boolean);
        const reason = causes.map(messageOf).join(": ");
        const isConflict = CONFLICT.test(`${causes.map(({ code }) => code)} ${reason}`);
        if (!isConflict || retries === RETRIES.most) throw toJournalError(reason, cause);
        const pauseMs = Math.min(RETRIES.firstPauseMs * 2 ** retries, RETRIES.longestPauseMs);
        await systemClock.sleep(pauseMs * Math.random());
      }
    }
  };
}

function toJournalError(reason: string, cause: unknown): EvoLinkError {
  if (/SQLITE_TOOBIG|string or blob too big/.test(reason))
    return invalid(
      "input",
      "Is too large for the database, which on D1 takes 2 MB. Pass files as Blobs or links, and not as data URLs.",
    );
  if (/has no equivalent in encoding|invalid byte sequence for encoding/.test(reason))
    return invalid(
      "input",
      `Has a character that the database's encoding cannot hold. Give the journal a UTF8 database. (${reason})`,
    );
  const hint = /no such table|does not exist/.test(reason) ? ". Call journal.migrate() first" : "";
  return new EvoLinkError(`${reason}${hint}`, {
    code: "journal_unavailable",
    next_step: "See the error's cause.",
    cause,
  });
}
