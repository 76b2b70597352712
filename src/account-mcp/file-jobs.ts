import { InvalidInputError, invalid, type Problem } from "../core/errors.js";
import { checkInput, invoke } from "./invoke.js";
import { CHUNK_BYTES } from "./operations/files.js";
import type { OperationInput } from "./operations/index.js";
import { MAX_EDIT_FILES } from "./operations/models.js";
import type { OperationResult } from "./results.js";
import type { Session } from "./session.js";
import { type Described, describeFile, type LocalFile, uploadFile } from "./transfer.js";
import { checkLimits, checkUtility, type FileFacts, type UtilityName } from "./utility-limits.js";

/** Files by field: local ones, which are uploaded first, or the ids of uploaded ones. */
export type JobFiles = Record<string, LocalFile | string | readonly (LocalFile | string)[]>;

/** A utility and what to run it on. */
export interface UtilityJob extends Pick<OperationInput<"run_utility">, "parameters"> {
  /** Which one. */
  utility: UtilityName;
  /** By the field names of `get_utility_schema`. */
  files?: JobFiles;
}

/** An image edit. */
export interface EditJob extends Omit<OperationInput<"edit_image">, "files"> {
  /** At most 20, of which one `mask`; 50 MiB each, 100 MiB in all. */
  files: JobFiles;
}

type Gathered = FileFacts & { source: Described | string };

const EDIT_LIMITS = {
  files: MAX_EDIT_FILES,
  fileBytes: 50 * CHUNK_BYTES,
  totalBytes: 100 * CHUNK_BYTES,
};

export function runUtility(
  session: Session,
  job: UtilityJob,
): Promise<OperationResult<"run_utility">> {
  return runWithFiles(session, "run_utility", job, async (files) => {
    return checkUtility(
      await invoke(session, "get_utility_schema", { utility: job.utility }),
      files,
      job.parameters ?? {},
    );
  });
}

export function editImage(session: Session, job: EditJob): Promise<OperationResult<"edit_image">> {
  return runWithFiles(session, "edit_image", job, async (files) => checkLimits(files, EDIT_LIMITS));
}

/** Everything is checked before the first byte is uploaded. */
async function runWithFiles<N extends "run_utility" | "edit_image">(
  session: Session,
  name: N,
  { files = {}, ...input }: { files?: JobFiles },
  check: (files: FileFacts[]) => Promise<Problem[]>,
): Promise<OperationResult<N>> {
  const listed = Object.entries(files).flatMap(([field, given]) =>
    [given].flat().map((file) => ({ field, file: file as LocalFile | string })),
  );
  const inputWith = (ids: string[]): OperationInput<N> => {
    const byField = Object.keys(files).map((field) => [
      field,
      ids.filter((_id, index) => listed[index]?.field === field),
    ]);
    return {
      ...input,
      ...(byField.length > 0 && { files: Object.fromEntries(byField) }),
    } as OperationInput<N>;
  };
  checkInput(
    name,
    inputWith(listed.map(({ file }) => (typeof file === "string" ? file : "pending"))),
  );

  const gathered: Gathered[] = [];
  for (const { field, file } of listed) gathered.push(await gather(session, field, file));
  const problems = await check(gathered);
  if (problems.length > 0) throw new InvalidInputError(problems);

  const ids = new Map<unknown, string>();
  for (const [index, { source }] of gathered.entries()) {
    const given = listed[index]?.file;
    if (!ids.has(given))
      ids.set(given, typeof source === "string" ? source : (await uploadFile(session, source)).id);
  }
  return invoke(session, name, inputWith(listed.map(({ file }) => ids.get(file) ?? "")));
}

async function gather(
  session: Session,
  field: string,
  file: LocalFile | string,
): Promise<Gathered> {
  if (typeof file !== "string") {
    const source = await describeFile(file, `files.${field}`);
    return { field, ...source, source };
  }
  const {
    name = file,
    mime_type = "",
    size = 0,
    status = "ready",
  } = await invoke(session, "get_artifact", { file_id: file });
  if (status !== "ready")
    throw invalid(`files.${field}`, `The file ${file} is ${status}, not ready.`);
  return { field, name, mime_type, size, source: file };
}
