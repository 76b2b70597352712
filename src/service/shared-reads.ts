import { sleep, unlessAborted } from "../core/deadline.js";
import type { EvoLinkError } from "../core/errors.js";
import type { Call } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import { fetchTask, fetchTasks, IDS_PER_REQUEST } from "./fetch-tasks.js";
import type { Task } from "./task.js";
import { hasEnded } from "./task.js";

// Many calls that each wait for one task share batch reads. What they share is plain data, which
// each polls with its own timers, so a call that dies holds up no other.

const POLICY = {
  /** With no more calls than this, each reads its own task. */
  mostAlone: 20,
  /** The least time between two shared requests. */
  gapMs: 120,
  /** A read stays good for this long for each task that is wanted, up to a limit. */
  freshMsPerTask: 2,
  mostFreshMs: 4000,
  /** A task that nobody has asked for in this long is forgotten. */
  wantedMs: 15_000,
  /** A task this far past its expected end is also read alone, but not by all calls at once. */
  overdueMs: 4000,
  aloneGapMs: 400,
  /** Each end that only such a read found lets this many more go without a pause. */
  ticketsPerEnd: 2,
};

interface Wanted {
  askedAt: number;
  firstAskedAt: number;
  /** When the latest request for it began, and when the latest that has ended did. */
  requestedAt: number;
  readAt: number;
  readAloneAt: number;
  /** What that one gave. Both are absent if the answer left the task out. */
  task?: Task;
  failure?: EvoLinkError;
}

interface Shared {
  wanted: Map<string, Wanted>;
  nextRequestAt: number;
  nextAloneAt: number;
  aloneTickets: number;
}

/** Reads a task, or takes it from a read that another call of this client has just made. */
export async function fetchShared(call: Call, id: string): Promise<Task> {
  const name = `${await requireKey(call)} shared reads`;
  const shared = call.cache.get<Shared>(name, Number.POSITIVE_INFINITY) ?? {
    wanted: new Map(),
    nextRequestAt: 0,
    nextAloneAt: 0,
    aloneTickets: 0,
  };
  call.cache.set(name, shared);
  const mine = want(shared, id, call.clock.now());
  const task =
    shared.wanted.size > POLICY.mostAlone
      ? await readWithOthers(call, shared, id, mine)
      : undefined;
  const read =
    task && !takeAloneTurn(shared, mine, task, call.clock.now()) ? task : await fetchTask(call, id);
  if (!hasEnded(read)) return read;
  shared.wanted.delete(id);
  if (task && read !== task) shared.aloneTickets += POLICY.ticketsPerEnd;
  return read;
}

/** The tasks are kept in the order in which they were asked for, so the stale ones come first. */
function want({ wanted }: Shared, id: string, now: number): Wanted {
  const mine = wanted.get(id) ?? {
    askedAt: now,
    firstAskedAt: now,
    requestedAt: 0,
    readAt: 0,
    readAloneAt: now,
  };
  wanted.delete(id);
  for (const [other, { askedAt }] of wanted) {
    if (Math.abs(now - askedAt) < POLICY.wantedMs) break;
    wanted.delete(other);
  }
  mine.askedAt = now;
  wanted.set(id, mine);
  return mine;
}

async function readWithOthers(
  call: Call,
  shared: Shared,
  id: string,
  mine: Wanted,
): Promise<Task | undefined> {
  const since =
    mine.askedAt - Math.min(shared.wanted.size * POLICY.freshMsPerTask, POLICY.mostFreshMs);
  while (mine.readAt < since) {
    const now = call.clock.now();
    const isInFlight = mine.requestedAt >= since && now - mine.requestedAt < POLICY.mostFreshMs;
    const isTooSoon = now < shared.nextRequestAt && shared.nextRequestAt - now <= POLICY.gapMs;
    if (isInFlight || isTooSoon) await sleep(POLICY.gapMs, call);
    else {
      await readOldest(call, shared, id, mine);
      break;
    }
  }
  if (mine.failure) throw mine.failure;
  return mine.task && structuredClone(mine.task);
}

/** One request, for this call's task and for those that were read longest ago. */
async function readOldest(call: Call, shared: Shared, id: string, mine: Wanted): Promise<void> {
  const now = call.clock.now();
  const others = [...shared.wanted]
    .filter(([other]) => other !== id)
    .sort(([, a], [, b]) => a.requestedAt - b.requestedAt);
  const group = new Map([[id, mine], ...others.slice(0, IDS_PER_REQUEST - 1)]);
  shared.nextRequestAt = now + POLICY.gapMs;
  for (const wanted of group.values()) wanted.requestedAt = now;
  const answer = await fetchTasks(call, [...group.keys()]).catch((error) =>
    unlessAborted(call, error),
  );
  for (const [taskId, wanted] of group) {
    const outcome =
      answer instanceof Map
        ? { task: answer.get(taskId) ?? undefined, failure: undefined }
        : { failure: answer };
    if (wanted.readAt <= now) Object.assign(wanted, outcome, { readAt: now });
  }
}

/** A batch read may not make the service ask the provider, so an overdue task is read alone now and then. */
function takeAloneTurn(shared: Shared, mine: Wanted, task: Task, now: number): boolean {
  const dueAt =
    Math.max(mine.firstAskedAt + (task.estimated_time ?? 0) * 1000, mine.readAloneAt) +
    POLICY.overdueMs;
  if (hasEnded(task) || now < dueAt || (now < shared.nextAloneAt && shared.aloneTickets === 0))
    return false;
  shared.aloneTickets = Math.max(0, shared.aloneTickets - 1);
  mine.readAloneAt = now;
  shared.nextAloneAt = now + POLICY.aloneGapMs;
  return true;
}
