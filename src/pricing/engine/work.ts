import { Unpriceable } from "./unpriceable.js";

/** Steps for one estimate, and for each input in it. A published rule takes a few hundred. */
const STEPS = 500_000;
const STEPS_PER_INPUT = 2000;

// Evaluation is synchronous, so one counter serves all callers.
let stepsLeft = Number.POSITIVE_INFINITY;

/** Bounds an evaluation, since a rule within every limit on size can still take minutes. */
export function withWorkLimit<T>(inputs: number, run: () => T): T {
  stepsLeft = STEPS + inputs * STEPS_PER_INPUT;
  try {
    return run();
  } finally {
    stepsLeft = Number.POSITIVE_INFINITY;
  }
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new Unpriceable("The rule takes more work to evaluate than the limit.");
}
