import type { EvoLink } from "../client/client.js";
import type { AccountCall } from "../client/context.js";
import { hashText } from "../core/hash.js";
import type { JobsOptions } from "../jobs/hooks.js";
import type { KeptJob } from "../jobs/record.js";
import { readJob } from "../jobs/record.js";
import type { OfferField } from "./form.js";
import type { HandlerOptions, Offer } from "./options.js";
import { PublicError } from "./refusal.js";

/** An offer, with its fields. One of many steps has none. */
export interface OpenOffer<O = Offer> {
  name: string;
  offer: O;
  fields: OfferField[];
}

export const DEFAULT_LIMITS = {
  openJobs: 10,
  uploadsPerDay: 50,
  uploadBytes: 50e6,
  failedUsdPerDay: 5,
};

/** One request of one user. */
export interface Visit {
  client: EvoLink;
  call: AccountCall;
  hooks: JobsOptions;
  options: HandlerOptions;
  offers: ReadonlyMap<string, OpenOffer>;
  limits: typeof DEFAULT_LIMITS;
  /** With no slash at its end. */
  basePath: string;
  user: string;
  /** Moves a job all the way on, after the answer. */
  finishLater: (job: KeptJob) => void;
}

export function offerNamed({ offers }: Visit, name: string): OpenOffer {
  const offer = offers.get(name);
  if (offer) return offer;
  throw new PublicError("not_found", "There is no such offer.", [
    { field: "offer", message: "Is unknown." },
  ]);
}

/** What to add to a refusal by a limit that the app has not set. */
export function noteOnDefault({ options }: Visit, limit: keyof typeof DEFAULT_LIMITS): string {
  return options.limits?.[limit] === undefined
    ? ` This limit is the default, which the app's owner changes with limits.${limit}.`
    : "";
}

/** The same id from two users makes two jobs. */
export function jobIdOf(user: string, id: string): string {
  return `${hashText(JSON.stringify(user)).slice(0, 32)}:${id}`;
}

/** One of this user's jobs, by the id that they know. */
export async function ownJob({ call, user }: Visit, id: string): Promise<KeptJob | undefined> {
  const job = await readJob(call, jobIdOf(user, id));
  return job?.sale?.user === user ? job : undefined;
}

export function today({ call }: Visit): string {
  return new Date(call.clock.now()).toISOString().slice(0, 10);
}
