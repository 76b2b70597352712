import type { InputOf, ModelId } from "../catalog/input.js";
import type { ModelInputs } from "../catalog/inputs.generated.js";
import type { Budget, Money } from "../core/amounts.js";
import type { Steps } from "../jobs/request.js";
import type { PaidRequest } from "../purchase/request.js";
import type { ImageInput, JobSettings, VideoInput } from "../router/job.js";

/** What every offer with a form has. */
export interface OfferTerms extends Pick<PaidRequest, "max_cost_usd" | "pricing_parameters"> {
  /** What a user may set, in the form's order. A nested field has a dotted name. */
  fields: readonly string[];
  /** What the app sets. The browser never sees it. */
  fixed?: object;
  /** The only values that a field may have. `voice` and `persona_id` need them, since any user could name another's. */
  options?: Readonly<Record<string, readonly (string | number)[]>>;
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

/** What an offer needs of a Standard Schema, such as zod's. */
export interface OfferSchema<Input = unknown, Output = Input> {
  /** As standardschema.dev defines it. */
  readonly "~standard": {
    /** Gives `{ value }` or `{ issues }`. */
    readonly validate: (value: unknown) => unknown;
    /** Only types. */
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/** An offer of many steps. */
export interface StepsOffer<Output = never> extends Pick<PaidRequest, "max_cost_usd"> {
  /** Checks the browser's input. Its problems reach the page. */
  schema: OfferSchema;
  /**
   * Must give the same steps for the same input. Text in a field for a file is a `file_id` of this
   * user's, and a field for a task takes only `resultOf`. The app's own files are Blobs.
   */
  steps: (input: Output) => Steps | PromiseLike<Steps>;
}

/** Something that an app sells. */
export type Offer = ModelOffer | RoutedOffer | StepsOffer;

/** Keeps work going after an answer, on a host that would otherwise stop it. */
export type WaitUntil = (work: Promise<unknown>) => unknown;

/** How to set up a handler. */
export interface HandlerOptions<Offers = Record<string, Offer>, Name = keyof Offers & string> {
  /** Where it is mounted, such as `/api/media`. Default: the root. */
  basePath?: string;
  /** Who is asking: an id of up to 512 characters. Nothing gives a 401. */
  user: (
    request: Request,
  ) => string | number | null | undefined | PromiseLike<string | number | null | undefined>;
  /** All that can be bought, by name. */
  offers: Offers;
  /** From what a job costs the app to what its user pays, in the app's own unit. Without it no price is shown. */
  price?: (sale: { estimate: Money; offer: Name; user: string }) => number | PromiseLike<number>;
  /**
   * The budgets for a user's jobs, besides the client's. Default: $5 in a UTC day, unless the client
   * has a budget or the jobs have an `onStart`. `() => []` means none.
   */
  budgets?: (user: string) => readonly Budget[] | PromiseLike<readonly Budget[]>;
  /** For each user. */
  limits?: {
    /** Default: 10. */
    openJobs?: number;
    /** In a UTC day. Default: 50. */
    uploadsPerDay?: number;
    /** In one upload. Default: 50,000,000. */
    uploadBytes?: number;
    /** What their failed jobs may cost the app in a UTC day, in dollars. Default: 5. */
    failedUsdPerDay?: number;
  };
  /** `false` allows a client with no `store`. What it sells is then gone after about a day. */
  keepResults?: boolean;
  /** Used where the host passes no `context.waitUntil`, as `after` in Next.js. */
  waitUntil?: WaitUntil;
  /** Gets what went wrong behind an `unavailable`. Default: `console.error`. */
  onError?: (error: unknown) => void;
}

/** The type at a dotted path. */
export type ValueAt<T, Path> = Path extends keyof T
  ? NonNullable<T[Path]>
  : Path extends `${infer Name extends keyof T & string}.${infer Rest}`
    ? ValueAt<NonNullable<T[Name]>, Rest>
    : unknown;

/** The names in an input, with a dot for each that is nested. */
export type FieldName<T> = {
  [Name in keyof T & string]-?:
    | Name
    | (NonNullable<T[Name]> extends Record<string, unknown>
        ? `${Name}.${FieldName<NonNullable<T[Name]>>}`
        : never);
}[keyof T & string];

/** The input of an offer with a form. */
export type OfferInput<O> = O extends { model: infer M extends string }
  ? InputOf<M>
  : O extends { type: "image" }
    ? ImageInput
    : VideoInput;

/** Any part of an input, at any depth. */
export type Fixed<T> = {
  [Name in keyof T]?: NonNullable<T[Name]> extends Record<string, unknown>
    ? Fixed<NonNullable<T[Name]>>
    : T[Name];
};

/** What an offer must fit, so that a misspelt model, field or fixed value does not compile. A model of type `string` is not checked. */
export type CheckedOffer<O> = O extends { fields: readonly (infer Field)[] }
  ? O extends { model: infer M }
    ? string extends M
      ? unknown
      : M extends keyof ModelInputs
        ? CheckedFields<O, Field>
        : { model: { /** Shows in the compiler's message. */ error: "Is not the id of a model" } }
    : CheckedFields<O, Field>
  : unknown;

/** The same, for its fields and fixed values. */
export type CheckedFields<O, Field> = (string extends Field
  ? unknown
  : { fields: readonly FieldName<OfferInput<O>>[] }) &
  (O extends { fixed: infer Given }
    ? { fixed: Fixed<OfferInput<O>> & Record<Exclude<keyof Given, keyof OfferInput<O>>, never> }
    : unknown);

/** A field as a browser gives it: a file is a Blob or a `file_id`. */
export type FieldValue<T> = unknown extends T
  ? unknown
  : Blob extends T
    ? Blob | string
    : [T] extends [readonly (infer Item)[]]
      ? readonly FieldValue<Item>[]
      : T;

/** A schema's input as a browser gives it: any text may be a Blob, which becomes a `file_id`. */
export type WithBlobs<T> = T extends string
  ? string extends T
    ? string | Blob
    : T
  : { [Name in keyof T]: WithBlobs<T[Name]> };

/** The fields that a browser must give. */
export type RequiredField<O> = O extends { model: string }
  ? {
      [Name in keyof OfferInput<O>]-?: undefined extends OfferInput<O>[Name] ? never : Name;
    }[keyof OfferInput<O>]
  : "prompt";

/** The input of each offer, by its name. */
export type InputsOf<Offers> = {
  [Name in keyof Offers]: Offers[Name] extends { schema: OfferSchema<infer Input, unknown> }
    ? WithBlobs<Input>
    : Offers[Name] extends { fields: readonly (infer Field extends string)[] }
      ? { [One in Field]?: FieldValue<ValueAt<OfferInput<Offers[Name]>, One>> } & {
          [One in Extract<RequiredField<Offers[Name]>, Field> &
            (string extends Field ? never : string)]: unknown;
        }
      : never;
};

/** Gives each offer's `steps` the output of its own schema. */
export type TypedSteps<Schemas> = {
  [Name in keyof Schemas]: {
    schema?: Schemas[Name];
    steps?: StepsOffer<
      Schemas[Name] extends OfferSchema<unknown, infer Output> ? Output : never
    >["steps"];
    [other: string]: unknown;
  };
};

/** Answers the browser's client, and the service's callbacks. */
export interface Handler<Inputs = Record<string, Record<string, unknown>>> {
  /** It never rejects. `context` is the host's own, and its `waitUntil` is used if it has one. */
  (request: Request, context?: unknown): Promise<Response>;
  /** Only a type, which `createClient<typeof handler>` reads. */
  readonly inputs?: Inputs;
}
