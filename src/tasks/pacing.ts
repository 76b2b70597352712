import type { Task } from "./task.js";

/** A task being followed. */
export interface Followed {
  id: string;
  /** When following began, in Unix milliseconds. */
  since: number;
  last: Task | null;
  /** The first estimate that was seen. A later one may count down, or may not. */
  expectedMs?: number;
}

export function observe(followed: Followed, task: Task): void {
  followed.last = task;
  if (task.estimated_time && task.estimated_time > 0)
    followed.expectedMs ??= task.estimated_time * 1000;
}

/** Milliseconds past the expected end; negative before it. */
export function lateness({ since, expectedMs = 0 }: Followed): number {
  return Date.now() - since - expectedMs;
}

/** Looks early, backs off, closes in on the expected end, and backs off again after it. */
export function nextPauseMs(followed: Followed): number {
  const late = lateness(followed);
  const pause = late < 0 ? clamp(-late / 2, 1000, 5000) : clamp(late / 8, 1000, 10_000);
  return Math.min(pause, Math.max(250, Date.now() - followed.since));
}

/** When to give up if the caller has not said. A task of unknown type gets as long as a video. */
export function defaultEnd({ since, last }: Followed): number {
  return since + (last?.type === "image" || last?.type === "audio" ? 10 : 30) * 60_000;
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
