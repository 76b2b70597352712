import type { EvoLink } from "../client.js";
import { hashText } from "../core/hash.js";
import type { JobsOptions } from "../jobs/hooks.js";
import type { ClientCall } from "../ledger/context.js";
import type { OfferField } from "./form.js";
import type { HandlerOptions, Offer } from "./options.js";
import { PublicError } from "./refusal.js";

/** An offer, with its fields. */
export interface OpenOffer {
  name: string;
  offer: Offer;
  fields: OfferField[];
}

/** One request of one user. */
export interface Visit {
  client: EvoLink;
  call: ClientCall;
  hooks: JobsOptions;
  options: HandlerOptions;
  offers: ReadonlyMap<string, OpenOffer>;
  limits: Required<NonNullable<HandlerOptions["limits"]>>;
  user: string;
}

export function offerNamed({ offers }: Visit, name: string): OpenOffer {
  const offer = offers.get(name);
  if (offer) return offer;
  throw new PublicError("not_found", "There is no such offer.", [
    { field: "offer", message: "Is unknown." },
  ]);
}

/** The same id from two users makes two jobs. */
export function jobIdOf(user: string, id: string): string {
  return `${hashText(JSON.stringify(user)).slice(0, 32)}:${id}`;
}
