import type { Task } from "./service/task.js";

/** A task being followed. */
export interface Followed {
  id: string;
  /** When following began, in Unix milliseconds. */
  since: number;
  /** As last read. */
  task: Task | null;
  /** The first estimate that was seen. A later one may count down, or may not. */
  expectedMs?: number;
}

export function observe(followed: Followed, task: Task): void {
  followed.task = task;
  if (task.estimated_time && task.estimated_time > 0)
    followed.expectedMs ??= task.estimated_time * 1000;
}

/** Milliseconds past the expected end; negative before it. */
function lateness({ since, expectedMs = 0 }: Followed, now: number): number {
  return now - since - expectedMs;
}

/** Looks early, backs off, closes in on the expected end, and backs off again after it. */
export function nextPauseMs(followed: Followed, now: number): number {
  const late = lateness(followed, now);
  const pause = late < 0 ? clamp(-late / 2, 1000, 5000) : clamp(late / 8, 1000, 10_000);
  return Math.min(pause, Math.max(250, now - followed.since));
}

/** When to give up if the caller has not said. A task of unknown type gets as long as a video. */
export function defaultEnd({ since, task }: Followed): number {
  return since + (task?.type === "image" || task?.type === "audio" ? 10 : 30) * 60_000;
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
