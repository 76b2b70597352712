import * as z from "zod/mini";
import { integer, text } from "../../core/arguments.js";

/** The members of a result that the service's reference names. Any others pass through. */
export type Open<T = unknown> = T & { [member: string]: unknown };

/** One operation of the service. */
export interface Operation<Writes extends boolean = boolean, Input = unknown, Data = unknown> {
  /** What the connection must have been granted. */
  scopes: readonly string[];
  /** It needs an idempotency key. */
  writes: Writes;
  /** Checks the input. */
  input: z.ZodMiniType;
  /** Carries the types of its input and data. Never set. */
  types?: { input: Input; data: Data };
}

type Shape = Record<string, z.ZodMiniType>;
type InputOfShape<S extends Shape> = z.input<z.ZodMiniObject<S, z.core.$strict>>;

/** A check across fields, and what to say if it fails. */
type Condition<S extends Shape> = [holds: (input: InputOfShape<S>) => boolean, message: string];

function declare<Writes extends boolean>(writes: Writes) {
  // The result's type is given by a value that is never read, since TypeScript cannot infer some type arguments and take others.
  return <S extends Shape, Data = Open>(
    scopes: string,
    shape: S,
    _data?: Data,
    ...conditions: Condition<S>[]
  ): Operation<Writes, InputOfShape<S>, Data> => ({
    scopes: scopes.split(" ").filter(Boolean),
    writes,
    input: z
      .strictObject(shape)
      .check(
        ...conditions.map(([holds, message]) =>
          z.refine((input) => holds(input as InputOfShape<S>), message),
        ),
      ),
  });
}

export const read = declare(false);
export const write = declare(true);

export function gives<T = unknown>(): Open<T> {
  return undefined as never;
}

export function atLeastOneSetting(besides = 0): [(input: object) => boolean, string] {
  return [
    (input) => Object.values(input).filter((value) => value !== undefined).length > besides,
    "Give at least one setting",
  ];
}

export const optional = z.optional;
export const id = text(1, 191);
export const upTo = (most: number): z.ZodMiniOptional<z.ZodMiniString<string>> =>
  optional(text(0, most));
export const list = <S extends z.ZodMiniType>(item: S, most: number): z.ZodMiniArray<S> =>
  z.array(item).check(z.maxLength(most));
export const camelPage = {
  page: optional(integer(1, 100_000)),
  pageSize: optional(integer(1, 100)),
};
export const snakePage = { page: optional(integer(1)), page_size: optional(integer(1, 100)) };

/** A list's items, under the name that the reference gives where it gives one. */
export type Items<T = unknown> = { items: Open<T>[] };
