/**
 * A journal with orders and budgets in PostgreSQL or SQLite, through the driver that you have.
 *
 * @module evolink-sdk/sql
 */

export type { SqlQuery } from "./run.js";
export {
  type SqlJournal,
  type SqlJournalOptions,
  sqlJournal,
} from "./sql-journal.js";
