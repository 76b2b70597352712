import type { EvoLink } from "../client/client.js";
import type { RoutedAttempt } from "../core/errors.js";
import { type EvoLinkError, InvalidInputError, toEvoLinkError } from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { withAccount } from "../orders/accounts.js";
import type { Submission } from "../purchase/batch/batch-report.js";
import { isReplayed } from "../purchase/outcome.js";
import type { GenerationRequest } from "../purchase/request.js";
import { withJointVerdict, withVerdict } from "../purchase/verdict.js";
import type { Resolution } from "../tasks/resolve.js";
import type { PurchasedTask } from "../tasks/run.js";
import type { ParsedJob } from "./job.js";
import type { Known, Try } from "./next-move.js";
import {
  chooseModel,
  endingOf,
  nextMove,
  numberAfter,
  toAttempts,
  triesHere,
  usedForAnother,
  withOpenConflict,
} from "./next-move.js";
import type { Candidate, Plan } from "./plan.js";
import { planJob, toCandidate } from "./plan.js";
import { attemptId, bindInput, readAttempt } from "./read-journal.js";

/** The attempt of a job that is running or has completed. */
export interface RoutedSubmission extends Submission {
  /** The model that has it. */
  model: string;
  /** Every model that was tried, this one last. */
  attempts: RoutedAttempt[];
}

/** The result of a job. */
export interface RoutedTask
  extends Pick<RoutedSubmission, "model" | "attempts" | "client_request_id"> {
  /** Completed. */
  task: PurchasedTask;
}

/** Buys under one id, or follows a task that is known. It gives the task's id with its own result, and throws if the task has failed. */
export type Buy<T> = (
  request: GenerationRequest,
  knownTaskId?: string,
) => Promise<{ task_id: string; client_request_id: string; value: T }>;

/** More moves than any job needs. It only stops workers that keep outrunning each other. */
const MOST_MOVES = 100;

/** One call of the router. */
export interface RouterCall<T> {
  client: EvoLink;
  job: ParsedJob;
  /** The options for the next call to the client, with what is left of the time. */
  options: () => CallOptions;
  buy: Buy<T>;
}

type Routed<T> = Omit<RoutedTask, "task"> & { value: T };

/** Tries one model after another, and buys at most one result however often it is repeated. */
export async function route<T>(routing: RouterCall<T>): Promise<Routed<T>> {
  const { client, job, options } = routing;
  const tries: Try[] = [];
  let plan: Plan | undefined;
  let id = job.client_request_id;
  try {
    for (let moves = 0; moves < MOST_MOVES; moves++) {
      const number = numberAfter(tries);
      const known = await readKnown(routing, id, number, moves === 0);
      if (known.passed) {
        tries.push(known.passed);
        continue;
      }
      const move = nextMove(tries, known, possiblySent(routing, tries, known, plan));
      if (move.type === "stop") throw move.error;
      if (move.type === "choose") plan ??= await planJob(client, job, options());
      const candidate =
        move.type === "choose"
          ? chooseModel(tries, plan as Plan, job.max_attempts)
          : move.candidate;
      const { model } = candidate;
      const request = toRequest(job, candidate, id && attemptId(id, number));
      try {
        if (move.type === "probe") await resolve(routing, request, { abandon: true });
        const bought = await routing.buy(
          request,
          move.type === "follow" ? move.task_id : undefined,
        );
        const attempts = [...toAttempts(tries), { model, task_id: bought.task_id, error: null }];
        return {
          value: bought.value,
          model,
          attempts,
          client_request_id: id ?? bought.client_request_id,
        };
      } catch (thrown) {
        const error = toEvoLinkError(thrown);
        id ??= error.client_request_id;
        const isStored = endingOf(error) === "refused" && isReplayed(error);
        const ending = isStored && (await retire(routing, error)) ? "used_up" : endingOf(error);
        // A retired id says nothing against this model, but against the one that was refused under it.
        const blamed =
          error.code === "id_retired"
            ? (tries.findLast((one) => one.number === number)?.model ??
              known.refused[0]?.model ??
              null)
            : model;
        tries.push({ number, model: blamed, ending, error, wasRepeat: known.live !== undefined });
      }
    }
    throw tries.at(-1)?.error;
  } catch (thrown) {
    const history = { paid: [], isGenerated: job.client_request_id === undefined };
    const ids = { client_request_id: id, attempts: toAttempts(tries) };
    throw withJointVerdict([withOpenConflict(toEvoLinkError(thrown), tries)], history, ids);
  }
}

/** A journal that cannot be read is never taken for an empty one. */
async function readKnown<T>(
  { client, job, options }: RouterCall<T>,
  id: string | undefined,
  number: number,
  isFirstMove: boolean,
): Promise<Known & { passed?: Try }> {
  if (id === undefined) return { refused: [] };
  const { known, isSame } = await runCall(client.getContext(), options(), async (given) => {
    const call = await withAccount(given);
    const known = await readAttempt(call, job, id, number);
    return {
      known,
      isSame: !isFirstMove || (await bindInput(call, job, id, !known.live && !known.passed)),
    };
  }).catch((thrown: unknown) => {
    const error = toEvoLinkError(thrown);
    throw withVerdict(
      { type: "not_sent", error },
      { isUnresolved: !(error instanceof InvalidInputError) },
      {},
    );
  });
  if (isSame) return known;
  throw usedForAnother(known.live ?? { model: known.passed?.model ?? null });
}

/** The requests that an earlier call may have sent: those that were refused, and those that the plan now rules out. */
function possiblySent<T>(
  { client, job }: RouterCall<T>,
  tries: Try[],
  known: Known,
  plan: Plan | undefined,
): Candidate[] {
  const refused = triesHere(tries).filter(({ ending }) => ending === "refused");
  const ranked = refused
    .reverse()
    .flatMap(({ model }) => plan?.ranked.find((one) => one.model === model) ?? []);
  const references = [...client.getContext().references.values()];
  const ruledOut = (job.models ?? []).flatMap((choice) => {
    const candidate = toCandidate(references, job, choice, { isRepeat: true });
    return "input" in candidate && plan?.excluded.some(({ model }) => model === candidate.model)
      ? candidate
      : [];
  });
  return [...ranked, ...known.refused, ...ruledOut];
}

function toRequest(
  job: ParsedJob,
  { model, input }: Candidate,
  client_request_id: string | undefined,
): GenerationRequest {
  const { max_cost_usd, budgets, metadata, callback_url, media_seconds } = job;
  return {
    model,
    input,
    client_request_id,
    max_cost_usd,
    budgets,
    metadata,
    callback_url,
    media_seconds,
  };
}

/** The service forgets a stored refusal after a day, so the journal must remember it. False if a rival is sending. */
async function retire<T>(routing: RouterCall<T>, refusal: EvoLinkError): Promise<boolean> {
  try {
    await resolve(routing, refusal, { retire: true });
    return true;
  } catch (error) {
    if (toEvoLinkError(error).code === "idempotency_conflict") return false;
    throw error;
  }
}

async function resolve<T>(
  { client, options }: RouterCall<T>,
  { client_request_id = "" }: { client_request_id?: string },
  resolution: Resolution,
): Promise<void> {
  await client.tasks.resolve(client_request_id, resolution, options());
}
