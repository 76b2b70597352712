/**
 * A journal with orders and budgets in PostgreSQL or SQLite, through the driver that you have.
 *
 * @module evolink-sdk/sql
 */
export {
  type SqlJournal,
  type SqlJournalOptions,
  type SqlQuery,
  sqlJournal,
} from "./sql-journal.js";
