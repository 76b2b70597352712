// Prepaid credits, by the recipe in the SDK's docs/jobs.md. Hooks may run twice, late or at the
// same time, so each is one statement that writes one row under the job's id.
import { type Job, JobRefusal } from "evolink-sdk/jobs";
import { query, tableName } from "./database.js";

export interface Charge {
  job: string;
  offer: string;
  amount: number;
  refunded: boolean;
}

const WELCOME_CREDITS = 600;
const CHECK_VIOLATION = "23514";
const [ACCOUNTS, CHARGES, TOP_UPS] = ["accounts", "charges", "top_ups"].map(tableName);

export async function migrate(): Promise<void> {
  await query(`CREATE TABLE IF NOT EXISTS ${ACCOUNTS} (
    id text PRIMARY KEY, credits integer NOT NULL CHECK (credits >= 0))`);
  await query(`CREATE TABLE IF NOT EXISTS ${CHARGES} (
    job text PRIMARY KEY, account text NOT NULL, amount integer NOT NULL,
    refunded boolean NOT NULL DEFAULT false, offer text, created_at timestamptz DEFAULT now())`);
  await query(`CREATE TABLE IF NOT EXISTS ${TOP_UPS} (
    account text NOT NULL, amount integer NOT NULL, created_at timestamptz DEFAULT now())`);
}

export async function open(user: string): Promise<void> {
  await query(`INSERT INTO ${ACCOUNTS} VALUES ($1, $2) ON CONFLICT DO NOTHING`, [
    user,
    WELCOME_CREDITS,
  ]);
}

export async function topUp(user: string, amount: number): Promise<void> {
  await query(
    `WITH top_up AS (INSERT INTO ${TOP_UPS} VALUES ($1, $2))
     UPDATE ${ACCOUNTS} SET credits = credits + $2 WHERE id = $1`,
    [user, amount],
  );
}

/** Since midnight UTC. */
export async function toppedUpToday(user: string): Promise<number> {
  const [today] = await query<{ amount: number | null }>(
    `SELECT sum(amount)::integer AS amount FROM ${TOP_UPS}
     WHERE account = $1 AND created_at >= date_trunc('day', now(), 'UTC')`,
    [user],
  );
  return today?.amount ?? 0;
}

export async function balanceOf(user: string): Promise<number | undefined> {
  const [account] = await query<{ credits: number }>(
    `SELECT credits FROM ${ACCOUNTS} WHERE id = $1`,
    [user],
  );
  return account?.credits;
}

export function latestCharges(user: string): Promise<Charge[]> {
  return query(
    `SELECT job, offer, amount, refunded FROM ${CHARGES}
     WHERE account = $1 AND amount > 0 ORDER BY created_at DESC LIMIT 6`,
    [user],
  );
}

export async function debit({ id, metadata }: Job): Promise<void> {
  await query(
    `WITH charge AS (
       INSERT INTO ${CHARGES} (job, account, amount, offer) VALUES ($1, $2, $3, $4)
       ON CONFLICT DO NOTHING RETURNING account, amount)
     UPDATE ${ACCOUNTS} SET credits = credits - amount FROM charge WHERE id = account`,
    [id, metadata.user, metadata.price, metadata.offer],
  ).catch((error) => {
    if (error.code !== CHECK_VIOLATION) throw error;
    throw new JobRefusal("You did not have enough credits.", { code: "out_of_credits" });
  });
}

/** Where there is no debit yet, it leaves a row that keeps a late one out. */
export async function refund({ id, metadata }: Job): Promise<void> {
  await query(
    `WITH refund AS (
       INSERT INTO ${CHARGES} AS charge (job, account, amount, refunded) VALUES ($1, $2, 0, true)
       ON CONFLICT (job) DO UPDATE SET refunded = true WHERE NOT charge.refunded
       RETURNING account, amount)
     UPDATE ${ACCOUNTS} SET credits = credits + amount FROM refund WHERE id = account`,
    [id, metadata.user],
  );
}
