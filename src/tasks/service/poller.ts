import pLimit from "p-limit";
import { sleep, unlessAborted } from "../../core/deadline.js";
import { ApiError, type EvoLinkError } from "../../core/errors.js";
import { chunk } from "../../core/json.js";
import type { Call } from "../../http/call.js";
import { requireKey } from "../../http/connection.js";
import { fetchTask, fetchTasks, IDS_PER_REQUEST } from "./fetch-tasks.js";
import type { Task } from "./task.js";
import { hasEnded } from "./task.js";

// The one way in which waits, jobs and sync read their tasks. Calls that each want one task share
// batch reads. What they share is plain data, which each polls with its own timers, so a call that
// dies holds up no other.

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
  /** A batch read may not make the service ask the provider, so a task this far past its expected end is also read alone. */
  overdueMs: 4000,
  /** Calls take turns at that. Each end that only such a read found lets more go without a pause. */
  aloneGapMs: 400,
  ticketsPerEnd: 2,
};

/** A task to read, and when it was bought or first waited for. */
export interface Polled {
  id: string;
  since: number;
}

/** Both are absent if the task was not read, as after a 429. */
export interface Reading {
  task?: Task;
  error?: EvoLinkError;
}

interface Poll extends Polled, Reading {
  askedAt: number;
  /** When the latest request for it began, and when the latest that has ended did. */
  requestedAt: number;
  readAt: number;
  readAloneAt: number;
}

interface Shared {
  polls: Map<string, Poll>;
  nextRequestAt: number;
  nextAloneAt: number;
  aloneTickets: number;
}

/** Reads tasks, with no retry. Of many, it reads overdue ones alone until `mostMisses` of those have not ended. */
export async function pollTasks(
  given: Call,
  wanted: Polled[],
  mostMisses = 2,
): Promise<Map<string, Reading>> {
  if (wanted.length === 0) return new Map();
  const call = { ...given, maxRetries: 0 };
  const name = `${await requireKey(call)} polls`;
  const shared = call.cache.get<Shared>(name, Number.POSITIVE_INFINITY) ?? {
    polls: new Map(),
    nextRequestAt: 0,
    nextAloneAt: 0,
    aloneTickets: 0,
  };
  call.cache.set(name, shared);
  const polls = wanted.map((one) => want(shared, one, call.clock.now()));
  const readings = await (polls.length > 1
    ? readMany(call, polls, mostMisses)
    : readOne(call, shared, polls[0] as Poll));
  for (const [id, { task }] of readings) if (task && hasEnded(task)) shared.polls.delete(id);
  return readings;
}

/** The tasks are kept in the order in which they were asked for, so the stale ones come first. */
function want({ polls }: Shared, { id, since }: Polled, now: number): Poll {
  const poll = polls.get(id) ?? {
    id,
    since,
    askedAt: now,
    requestedAt: 0,
    readAt: 0,
    readAloneAt: since,
  };
  polls.delete(id);
  for (const [other, { askedAt }] of polls) {
    if (Math.abs(now - askedAt) < POLICY.wantedMs) break;
    polls.delete(other);
  }
  poll.askedAt = now;
  polls.set(id, poll);
  return poll;
}

async function readMany(
  call: Call,
  polls: Poll[],
  mostMisses: number,
): Promise<Map<string, Reading>> {
  const readings = new Map<string, Reading>();
  let isLimited = false;
  const read = async (some: Poll[], isAlone = false): Promise<void> => {
    if (isLimited) return;
    for (const [id, reading] of await (isAlone
      ? readAlone(call, some[0] as Poll)
      : readTogether(call, some))) {
      isLimited ||= reading.error instanceof ApiError && reading.error.status === 429;
      readings.set(id, { ...readings.get(id), ...reading });
    }
  };
  await pLimit(4).map(chunk(polls, IDS_PER_REQUEST), (some) => read(some));
  // Only a read of its own tells why a task was left out.
  const omitted = polls.filter(
    ({ id }) => Object.keys(readings.get(id) ?? { isUnread: true }).length === 0,
  );
  await pLimit(4).map(omitted, (poll) => read([poll], true));

  // By chance among equals, so that a few slow ones hold up no other.
  const overdue = polls
    .filter(
      (poll) =>
        !omitted.includes(poll) && isOverdue(poll, readings.get(poll.id)?.task, call.clock.now()),
    )
    .map((poll) => ({
      poll,
      rank: (poll.readAloneAt > poll.since ? poll.readAloneAt : 0) + Math.random(),
    }))
    .sort((a, b) => a.rank - b.rank);
  let misses = 0;
  for (const { poll } of overdue) {
    await read([poll], true);
    if (!hasEnded(readings.get(poll.id)?.task as Task) && ++misses >= mostMisses) break;
  }
  return readings;
}

async function readOne(call: Call, shared: Shared, poll: Poll): Promise<Map<string, Reading>> {
  if (shared.polls.size <= POLICY.mostAlone) return readAlone(call, poll);
  await readWithOthers(call, shared, poll);
  const { id, task, error } = poll;
  const now = call.clock.now();
  const mayGoAlone =
    isOverdue(poll, task, now) && (now >= shared.nextAloneAt || shared.aloneTickets > 0);
  if (error ?? (task && !mayGoAlone))
    return new Map([[id, { task: structuredClone(task), error }]]);
  if (!task) return readAlone(call, poll);
  shared.aloneTickets = Math.max(0, shared.aloneTickets - 1);
  shared.nextAloneAt = now + POLICY.aloneGapMs;
  const readings = await readAlone(call, poll);
  if (hasEnded(readings.get(id)?.task ?? task)) shared.aloneTickets += POLICY.ticketsPerEnd;
  return readings;
}

/** Waits for a fresh read that another call makes, or else reads this task with those that were read longest ago. */
async function readWithOthers(call: Call, shared: Shared, poll: Poll): Promise<void> {
  const since =
    poll.askedAt - Math.min(shared.polls.size * POLICY.freshMsPerTask, POLICY.mostFreshMs);
  while (poll.readAt < since) {
    const now = call.clock.now();
    const isInFlight = poll.requestedAt >= since && now - poll.requestedAt < POLICY.mostFreshMs;
    const isTooSoon = now < shared.nextRequestAt && shared.nextRequestAt - now <= POLICY.gapMs;
    if (isInFlight || isTooSoon) {
      await sleep(POLICY.gapMs, call);
      continue;
    }
    const others = [...shared.polls.values()]
      .filter((other) => other !== poll)
      .sort((a, b) => a.requestedAt - b.requestedAt);
    const group = [poll, ...others.slice(0, IDS_PER_REQUEST - 1)];
    shared.nextRequestAt = now + POLICY.gapMs;
    for (const one of group) one.requestedAt = now;
    const readings = await readTogether(call, group);
    for (const one of group)
      if (one.readAt <= now)
        Object.assign(
          one,
          { task: undefined, error: undefined, readAt: now },
          readings.get(one.id),
        );
    return;
  }
}

/** A task that the answer leaves out has an empty reading. */
async function readTogether(call: Call, polls: Poll[]): Promise<Map<string, Reading>> {
  const ids = polls.map(({ id }) => id);
  const answer = await fetchTasks(call, ids).catch((error) => unlessAborted(call, error));
  const readingOf = (id: string): Reading => {
    if (!(answer instanceof Map)) return { error: answer };
    const task = answer.get(id);
    return task ? { task } : {};
  };
  return new Map(ids.map((id) => [id, readingOf(id)]));
}

async function readAlone(call: Call, poll: Poll): Promise<Map<string, Reading>> {
  poll.readAloneAt = call.clock.now();
  const reading = await fetchTask(call, poll.id).then(
    (task) => ({ task }),
    (error) => ({ error: unlessAborted(call, error) }),
  );
  return new Map([[poll.id, reading]]);
}

function isOverdue({ since, readAloneAt }: Poll, task: Task | undefined, now: number): boolean {
  const expectedAt = since + (task?.estimated_time ?? 0) * 1000;
  return (
    task !== undefined &&
    !hasEnded(task) &&
    now >= Math.max(expectedAt, readAloneAt) + POLICY.overdueMs
  );
}
