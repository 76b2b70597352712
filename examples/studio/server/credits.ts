// Prepaid credits, by the recipe in the SDK's docs/jobs.md. Hooks may run twice, late or at the
// same time, so each is one statement that writes one row under the job's id.
import { type Job, JobRefusal } from "evolink-sdk/jobs";
import type { Query } from "./database.js";

export interface Account {
  user: string;
  credits: number;
  /** The latest, newest first. */
  charges: { job: string; offer: string; amount: number; refunded: boolean }[];
}

const WELCOME_CREDITS = 150;
const CHECK_VIOLATION = "23514";

export class Credits {
  constructor(private readonly query: Query) {}

  async migrate(): Promise<void> {
    await this.query(`CREATE TABLE IF NOT EXISTS accounts (
      id text PRIMARY KEY, credits integer NOT NULL CHECK (credits >= 0))`);
    await this.query(`CREATE TABLE IF NOT EXISTS charges (
      job text PRIMARY KEY, account text NOT NULL REFERENCES accounts, amount integer NOT NULL,
      refunded boolean NOT NULL DEFAULT false, offer text, created_at timestamptz DEFAULT now())`);
  }

  async open(user: string): Promise<void> {
    await this.query("INSERT INTO accounts VALUES ($1, $2) ON CONFLICT DO NOTHING", [
      user,
      WELCOME_CREDITS,
    ]);
  }

  async add(user: string, amount: number): Promise<void> {
    await this.query("UPDATE accounts SET credits = credits + $2 WHERE id = $1", [user, amount]);
  }

  async read(user: string): Promise<Account | undefined> {
    const [account] = await this.query<{ credits: number }>(
      "SELECT credits FROM accounts WHERE id = $1",
      [user],
    );
    const charges = await this.query<Account["charges"][number]>(
      `SELECT job, offer, amount, refunded FROM charges
       WHERE account = $1 AND amount > 0 ORDER BY created_at DESC LIMIT 6`,
      [user],
    );
    return account && { user, credits: account.credits, charges };
  }

  async debit({ id, metadata }: Job): Promise<void> {
    await this.query(
      `WITH charge AS (
         INSERT INTO charges (job, account, amount, offer) VALUES ($1, $2, $3, $4)
         ON CONFLICT DO NOTHING RETURNING account, amount)
       UPDATE accounts SET credits = credits - amount FROM charge WHERE id = account`,
      [id, metadata.user, metadata.price, metadata.offer],
    ).catch((error) => {
      if (error.code !== CHECK_VIOLATION) throw error;
      throw new JobRefusal("You did not have enough credits.", { code: "out_of_credits" });
    });
  }

  /** Where there is no debit yet, it leaves a row that keeps a late one out. */
  async refund({ id, metadata }: Job): Promise<void> {
    await this.query(
      `WITH refund AS (
         INSERT INTO charges (job, account, amount, refunded) VALUES ($1, $2, 0, true)
         ON CONFLICT (job) DO UPDATE SET refunded = true WHERE NOT charges.refunded
         RETURNING account, amount)
       UPDATE accounts SET credits = credits + amount FROM refund WHERE id = account`,
      [id, metadata.user],
    );
  }
}
