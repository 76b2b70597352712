import type { InputOf, ModelId } from "../catalog/input.js";
import type { Budget, Money } from "../core/amounts.js";
import type { PaidRequest } from "../purchase/request.js";
import type { ImageInput, JobSettings, VideoInput } from "../router/job.js";

/** What every offer has. */
export interface OfferTerms extends Pick<PaidRequest, "max_cost_usd" | "pricing_parameters"> {
  /** What a user may set, in the form's order. A nested field has a dotted name. */
  fields: readonly string[];
  /** What the app sets. The browser never sees it. */
  fixed?: object;
}

/** An offer of one model, whose fields are that model's parameters. */
export interface ModelOffer extends OfferTerms {
  /** A model that has a reference. */
  model: ModelId;
}

/** An offer through the router, whose fields are those of its neutral input. */
export interface RoutedOffer extends OfferTerms, Pick<JobSettings, "models"> {
  /** What it makes. */
  type: "image" | "video";
}

/** Something that an app sells. */
export type Offer = ModelOffer | RoutedOffer;

/** How to set up a handler. */
export interface HandlerOptions<Offers extends Record<string, Offer> = Record<string, Offer>> {
  /** Where it is mounted, such as `/api/media`. Default: the root. */
  basePath?: string;
  /** Who is asking: an id of up to 512 characters. Nothing gives a 401. */
  user: (
    request: Request,
  ) => string | number | null | undefined | PromiseLike<string | number | null | undefined>;
  /** All that can be bought, by name. */
  offers: Offers;
  /** From what a job costs the app to what its user pays, in the app's own unit. Without it no price is shown. */
  price?: (sale: {
    estimate: Money;
    offer: keyof Offers & string;
    user: string;
  }) => number | PromiseLike<number>;
  /** The budgets for a user's jobs, besides the client's. */
  budgets?: (user: string) => readonly Budget[] | PromiseLike<readonly Budget[]>;
  /** For each user. Defaults: 10 open jobs, 50 uploads in a UTC day, and 50,000,000 bytes in one upload. */
  limits?: { openJobs?: number; uploadsPerDay?: number; uploadBytes?: number };
  /** Gets what went wrong behind an `unavailable`. Default: `console.error`. */
  onError?: (error: unknown) => void;
}

/** The type at a dotted path. */
export type ValueAt<T, Path> = Path extends keyof T
  ? NonNullable<T[Path]>
  : Path extends `${infer Name extends keyof T & string}.${infer Rest}`
    ? ValueAt<NonNullable<T[Name]>, Rest>
    : unknown;

/** A field as a browser gives it: a file is a Blob or a `file_id`. */
export type FieldValue<T> = unknown extends T
  ? unknown
  : Blob extends T
    ? Blob | string
    : [T] extends [readonly (infer Item)[]]
      ? readonly FieldValue<Item>[]
      : T;

/** The input of each offer, by its name. */
export type InputsOf<Offers extends Record<string, Offer>> = {
  [Name in keyof Offers]: {
    [Field in Offers[Name]["fields"][number]]?: FieldValue<
      ValueAt<
        Offers[Name] extends { model: infer M extends string }
          ? InputOf<M>
          : ImageInput & VideoInput,
        Field
      >
    >;
  };
};

/** Answers the browser's client, and the service's callbacks. */
export interface Handler<Inputs = Record<string, Record<string, unknown>>> {
  /** It never rejects. */
  (request: Request): Promise<Response>;
  /** Only a type, which `createClient<typeof handler>` reads. */
  readonly inputs?: Inputs;
}
