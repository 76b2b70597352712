// Keeps the SDK's alerts for the owner's page. A real app would also send them to whoever is on call.
import type { Alert } from "evolink-sdk";
import { query, tableName } from "./database.js";

export type KeptAlert = Omit<Alert, "client_request_id"> & { id: number; created_at: string };

const ALERTS = tableName("alerts");

export async function migrate(): Promise<void> {
  await query(`CREATE TABLE IF NOT EXISTS ${ALERTS} (
    id serial PRIMARY KEY, code text, message text, job_id text, created_at timestamptz DEFAULT now())`);
}

export async function add({ code, message, job_id }: Alert): Promise<void> {
  await query(`INSERT INTO ${ALERTS} (code, message, job_id) VALUES ($1, $2, $3)`, [
    code,
    message,
    job_id,
  ]);
}

export function latest(): Promise<KeptAlert[]> {
  return query(`SELECT * FROM ${ALERTS} ORDER BY id DESC LIMIT 20`);
}
