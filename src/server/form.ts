import { flatten } from "../catalog/describe.js";
import type { MediaType, ModelReference, ParameterReference } from "../catalog/reference.js";
import { invalid } from "../core/errors.js";
import { defined, own, valueAt } from "../core/json.js";
import type { FormField } from "../core/public.js";
import { findReference, nameOf } from "../router/plan.js";
import { parameterFor } from "../router/translate.js";
import type { FileField } from "./check-file.js";
import { typesOf } from "./check-file.js";
import type { ModelOffer, RoutedOffer } from "./options.js";

export type FormOffer = ModelOffer | RoutedOffer;

/** These name things that belong to the account, and not to one user. */
const ACCOUNT_FIELD = /(^|[._])(voice|voice_id|persona_id)$/;

/** A field of an offer. */
export interface OfferField extends FormField, FileField {
  isInteger: boolean;
}

/** The fields of an offer. It throws for one that a browser cannot be allowed to set. */
export function fieldsOf(
  references: ModelReference[],
  name: string,
  offer: FormOffer,
): OfferField[] {
  const reference = referenceOf(references, offer);
  if (!reference)
    throw invalid(
      `offers.${name}`,
      "Names no model that has a reference. Sell a newer one as { schema, steps }.",
      "unknown_model",
    );
  const stray = Object.keys(offer.options ?? {}).find((field) => !offer.fields.includes(field));
  if (stray !== undefined)
    throw invalid(`offers.${name}.options`, `"${stray}" is not among its fields.`);
  return offer.fields.map((field) => {
    const schema =
      "model" in offer ? parameterAt(reference, field) : neutralParameter(reference, field);
    const fault =
      faultOf(schema) ?? (valueAt(offer.fixed, field) === undefined ? undefined : "is also fixed");
    if (fault || !schema)
      throw invalid(`offers.${name}.fields`, `"${field}" of ${reference.id} ${fault}.`);
    const plain = {
      ...toField(field, schema),
      ...(isOnlyChoice(reference, offer, field) && { required: true }),
    };
    return withOptions(plain, own(offer.options, field), `offers.${name}.options`);
  });
}

/** A field that is left out would take its default, so one whose default is not among its options is required. */
function withOptions(
  field: OfferField,
  options: readonly (string | number)[] | undefined,
  path: string,
): OfferField {
  const { name, control, required, min: _min, max: _max, default: preset, ...rest } = field;
  if (!options && ACCOUNT_FIELD.test(name))
    throw invalid(
      path,
      `Needs the values that "${name}" may have, or any user could name what another has made.`,
    );
  if (!options) return field;
  const isAllowed = (value: string | number): boolean => field.options?.includes(value) ?? true;
  if (field.kind || control === "checkbox" || options.length === 0 || !options.every(isAllowed))
    throw invalid(`${path}.${name}`, "Must list some of the values that its field takes.");
  const hasDefault = options.includes(preset as string);
  const defaults = hasDefault
    ? { default: preset, required }
    : { required: required || preset !== undefined };
  return { ...rest, name, control: "select", options: [...options], ...defaults };
}

/** Whether the model needs one of several fields, and this is the only one that can be given. */
function isOnlyChoice({ rules = [] }: ModelReference, offer: FormOffer, field: string): boolean {
  const mayBeGiven = (name: string): boolean =>
    offer.fields.includes(name) || valueAt(offer.fixed, name) !== undefined;
  return (
    "model" in offer &&
    rules.some((rule) => "atLeastOne" in rule && `${rule.atLeastOne?.filter(mayBeGiven)}` === field)
  );
}

export function toFormField({
  kind: _kind,
  media: _media,
  hint: _hint,
  isInteger: _isInteger,
  ...field
}: OfferField): FormField {
  return field;
}

/** A router offer's form is that of its first model. */
function referenceOf(references: ModelReference[], offer: FormOffer): ModelReference | undefined {
  if ("model" in offer) return findReference(references, offer.model);
  const ofType = references.filter(({ kind }) => kind === offer.type);
  const named = offer.models?.map((choice) => findReference(ofType, nameOf(choice)));
  if (named) return named.includes(undefined) ? undefined : named[0];
  return ofType.find((reference) => offer.fields.every((field) => parameterFor(reference, field)));
}

function parameterAt({ params }: ModelReference, field: string): ParameterReference | undefined {
  return flatten(params).find(([path]) => path === field && !path.includes("[]"))?.[1];
}

function neutralParameter(
  reference: ModelReference,
  field: string,
): ParameterReference | undefined {
  const schema = parameterFor(reference, field)?.[1];
  if (!schema) return undefined;
  if (field === "generate_audio")
    return { type: "boolean", default: schema.default === true || schema.default === "on" };
  const required = schema.required && schema.means?.[0] === field;
  if (/frame|mask/.test(field))
    return { reference: "image", media: schema.media, hint: schema.hint, required };
  if (schema.reference)
    return {
      maxItems: schema.type === "array" ? undefined : 1,
      ...schema,
      type: "array",
      required,
    };
  return schema;
}

function faultOf(schema: ParameterReference | undefined): string | undefined {
  if (!schema) return "is not a parameter";
  if (schema.reference === "task") return "is a task's id";
  const parts = [schema, schema.items, ...(schema.anyOf ?? [])];
  if (parts.some((part) => part?.type === "object" || part?.properties))
    return "is an object, or a list of them";
  if (schema.reference) return undefined;
  if (schema.format === "uri") return "is a link";
  return schema.type === "array" ? "is a list of something other than files" : undefined;
}

function toField(name: string, schema: ParameterReference): OfferField {
  const branches = [schema, ...(schema.anyOf ?? [])];
  const types = branches.flatMap(({ type }) => type ?? []);
  const range = branches.find(
    ({ minimum, maximum }) => minimum !== undefined || maximum !== undefined,
  );
  const options = branches.flatMap((branch) => branch.enum ?? []) as (string | number)[];
  const common = { name, required: schema.required === true, isInteger: types.includes("integer") };
  const field = (more: Partial<OfferField> & Pick<OfferField, "control">): OfferField =>
    defined({ ...common, default: schema.default as FormField["default"], ...more });
  if (schema.reference) {
    const kind = schema.reference as MediaType;
    const control = schema.type === "array" ? "files" : "file";
    return field({
      control,
      kind,
      default: undefined,
      media: schema.media,
      hint: schema.hint,
      accept: typesOf(schema).join(",") || `${kind}/*`,
      min: schema.minItems,
      max: schema.maxItems,
    });
  }
  if (types.includes("boolean")) return field({ control: "checkbox" });
  if (options.length > 0 && (schema.enum || !range)) return field({ control: "select", options });
  if (types.includes("integer") || types.includes("number"))
    return field({ control: "number", min: range?.minimum, max: range?.maximum });
  return field({ control: "text", min: schema.minLength, max: schema.maxLength });
}
