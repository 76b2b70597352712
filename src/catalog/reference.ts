import type { Problem } from "../core/errors.js";

export const MEDIA_TYPES = ["image", "video", "audio"] as const;

/** What a model makes. */
export type MediaType = "image" | "video" | "audio";

/** A field of the router's input, which is the same for every model. */
export type NeutralField =
  | "prompt"
  | "negative_prompt"
  | "seed"
  | "aspect_ratio"
  | "resolution"
  | "reference_images"
  | "first_frame"
  | "last_frame"
  | "reference_videos"
  | "reference_audio"
  | "duration"
  | "generate_audio"
  | "mask"
  | "n";

/** What the router needs to know of a model besides what its parameters mean. Model-labelled. */
export interface Routing {
  /** Parameters to set. The first whose tests hold for the neutral input applies. */
  modes?: readonly {
    when: Readonly<Record<string, FieldTest>>;
    set: Readonly<Record<string, unknown>>;
  }[];
  /** Conditions on the neutral input, without which the model would ignore or misread a field. */
  rules?: readonly InputRule[];
  /** Why the neutral input cannot drive this model. */
  unroutable?: string;
}

/** One parameter of a model: JSON Schema keywords, with `required` on the parameter itself. */
export interface ParameterReference {
  /** JSON type, or several. */
  type?: string | readonly string[];
  /** The parameter must be given. */
  required?: boolean;
  /** Allowed values. */
  enum?: readonly unknown[];
  /** The service takes those values in any letter case. */
  anyCase?: boolean;
  /** What the service uses when the parameter is absent. */
  default?: unknown;
  /** Inclusive. */
  minimum?: number;
  /** Inclusive. */
  maximum?: number;
  /** Not checked. */
  multipleOf?: number;
  /** In UTF-16 units. */
  minLength?: number;
  /** Only ever warned about, since some limits count tokens. */
  maxLength?: number;
  /** Fewest list items. */
  minItems?: number;
  /** Most list items. */
  maxItems?: number;
  /** Only ever warned about. */
  pattern?: string;
  /** Not checked. */
  format?: string;
  /** The items of a list. */
  items?: ParameterReference;
  /** The members of an object. */
  properties?: Readonly<Record<string, ParameterReference>>;
  /** Alternatives, of which one must fit. */
  anyOf?: readonly ParameterReference[];
  /** The field carries a file of this type, or an earlier task. */
  reference?: MediaType | "task";
  /** Accepted formats, size and length of that file. Checked where a probe has measured it. */
  media?: Readonly<Record<string, unknown>>;
  /**
   * The fields of the router's neutral input that it takes. A list of frames takes them in this
   * order, or else its references. Model-labelled: a language model read it from the manual.
   */
  means?: readonly NeutralField[];
  /** A few searchable words. */
  hint?: string;
  /** Keywords that the manual states only in prose. Breaching one is a warning. */
  fromProse?: readonly string[];
}

/** A test of one field, in an {@link InputRule}. */
export interface FieldTest {
  /** The field is given, or is not. */
  present?: boolean;
  /** The value is one of these. */
  in?: readonly unknown[];
  /** The value is none of these. */
  notIn?: readonly unknown[];
  /** Least number. */
  min?: number;
  /** Greatest number. */
  max?: number;
  /** Fewest list items. */
  minItems?: number;
  /** Most list items. */
  maxItems?: number;
  /** Longest string. */
  maxLength?: number;
}

/** A condition that spans several parameters, named by dotted paths. */
export interface InputRule {
  /** Breaching a `schema` rule is an error, a `prose` rule a warning. */
  from: "schema" | "prose";
  /** If all of these hold… */
  when?: Readonly<Record<string, FieldTest>>;
  /** …so must these. A value test passes when the field is absent. */
  then?: Readonly<Record<string, FieldTest>>;
  /** At least one of these is given. */
  atLeastOne?: readonly string[];
  /** At most one of these is given. */
  atMostOne?: readonly string[];
}

/** What EvoLink's manual says of one model's input. */
export interface ModelReference {
  /** In the case that the service spells it. */
  id: string;
  /** What it makes, which decides the route. */
  kind: MediaType;
  /** Product family, such as `Seedance 2.5`. */
  family?: string;
  /** What it does, such as `image-to-video`. */
  operations?: readonly string[];
  /** Its page in the manual. */
  docs?: string;
  /** Its parameters, by name. */
  params: Readonly<Record<string, ParameterReference>>;
  /** Conditions between parameters. */
  rules?: readonly InputRule[];
  /** For the router. */
  routing?: Routing;
}

/** What checking an input found. A `soft` finding is only a warning. */
export interface Finding extends Problem {
  soft?: boolean;
  /** It is about a file, and the model will still do what was asked. */
  isNote?: boolean;
}
