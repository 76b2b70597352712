// The guarantees of the simulation, each held against the sandbox's ledger.
const sumUc = (entries) => entries.reduce((sum, { amount }) => sum + Number(amount.uc), 0);

export async function listOrders({ world }) {
  const orders = [];
  for (let cursor = null, isFirst = true; cursor || isFirst; isFirst = false) {
    const page = await world.auditor.orders.list({ limit: 200, cursor });
    orders.push(...page.orders);
    cursor = page.next_cursor;
  }
  return orders;
}

export async function checkBudget(round) {
  if (!round.budget) return;
  const { sandbox, auditor } = round.world;
  sandbox.advance(0);
  const charged = sumUc(sandbox.ledger.filter(({ state }) => state !== "refunded"));
  const { limit, held, spent } = await auditor.budgets.status(round.budget);
  const used = Number(held.uc) + Number(spent.uc);
  if (used > Number(limit.uc)) round.violate("budget passed", `${used} of ${limit.uc} UC`);
  // A service that ignores keys makes tasks that nobody can know of.
  if (used < charged && !round.ignoresKeys)
    round.violate("budget passed", `${charged} UC are charged, and only ${used} counted`);
}

/** A caller who is told of a task must have been told the truth. */
export function checkEndings(round) {
  for (const { prompt, ending } of round.endings) {
    if (ending.charge === "possible") round.counts.unresolved++;
    if (round.ignoresKeys) continue;
    const charged = round.tasksOf(prompt);
    if (charged.length > 1) round.violate("charged twice", prompt);
    if (!ending.task_id) continue;
    const named = round.world.sandbox.ledger.find(({ task_id }) => task_id === ending.task_id);
    const hasOther = !ending.code && charged.some(({ task_id }) => task_id !== ending.task_id);
    if (named?.input.prompt !== prompt || hasOther) round.violate("lost task", prompt);
  }
}

/** Every task is on an order, or its order still says that its outcome is unknown. */
export async function checkOrders(round) {
  if (round.ignoresKeys) return;
  const orders = await listOrders(round);
  const recorded = new Set(orders.map(({ task_id }) => task_id));
  const unknown = orders
    .filter(({ state }) => state === "outcome_unknown")
    .map(
      ({ client_request_id, metadata }) =>
        metadata.prompt ?? client_request_id.replace(/\.try\d+$/, "").replace(".0", " "),
    );
  for (const { task_id, input } of round.world.sandbox.ledger)
    if (!recorded.has(task_id) && !unknown.includes(input.prompt))
      round.violate("lost task", input.prompt);
}

/** Once the faults have stopped: every order has ended, with its results stored and its bill counted. */
export async function checkSettled(round) {
  const { sandbox, auditor, storedKeys } = round.world;
  const orders = await listOrders(round);
  for (const { client_request_id: id, state, task_id, results } of orders) {
    if (state === "outcome_unknown" || state === "running")
      round.violate("never ends", `${id} is ${state}`);
    const isStored = results[0]?.stored_url && storedKeys.has(`${task_id}-1.png`);
    if (state === "completed" && !isStored) round.violate("never ends", `${id} is not stored`);
  }
  const known = new Set(orders.map(({ task_id }) => task_id));
  const charged = sumUc(
    sandbox.ledger.filter(
      ({ state, task_id }) => state === "charged" && (!round.ignoresKeys || known.has(task_id)),
    ),
  );
  const { held, spent } = await auditor.budgets.status(round.budget);
  if (held.uc !== "0" || Number(spent.uc) !== charged)
    round.violate("never ends", `${held.uc} UC held, ${spent.uc} spent, ${charged} charged`);
}
