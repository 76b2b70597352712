// A clock that only its timers move, and the random numbers of a seeded run.
export function seeded(seed) {
  let state = Math.imul(seed, 2_654_435_761);
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

export function createClock() {
  let now = Date.UTC(2026, 10, 1);
  const timers = new Set();
  let [outside, pending] = [Promise.resolve(), 0];
  /** Runs work that takes real time, one piece after another, while this clock waits. */
  const standStill = (work) => {
    pending++;
    const result = outside.then(work).finally(() => pending--);
    outside = result.then(
      () => new Promise(setImmediate),
      () => new Promise(setImmediate),
    );
    return result;
  };
  const setTimer = (fire, ms) => {
    const timer = { at: now + ms, fire };
    timers.add(timer);
    return () => timers.delete(timer);
  };
  const sleep = (ms) =>
    new Promise((resolve) => {
      setTimer(resolve, ms);
    });
  /** Runs the timers until `work` has ended. Those within 50 ms of each other fire together. */
  async function drive(work) {
    let isDone = false;
    const result = work.finally(() => {
      isDone = true;
    });
    result.catch(() => {});
    for (await new Promise(setImmediate); !isDone; await new Promise(setImmediate)) {
      if (pending > 0) {
        await outside;
        continue;
      }
      let next = Number.POSITIVE_INFINITY;
      for (const { at } of timers) next = Math.min(next, at);
      if (next === Number.POSITIVE_INFINITY) throw new Error("Every worker is stuck.");
      now = Math.max(now, Math.ceil(next / 50) * 50);
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.fire();
    }
    return result;
  }
  const jump = (ms) => {
    now += ms;
  };
  return { now: () => now, sleep, setTimer, drive, jump, standStill };
}
