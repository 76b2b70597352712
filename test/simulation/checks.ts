// The guarantees of the simulation, each held against the sandbox's ledger.
import { OWN_MODELS } from "./world.js";

const sumUc = (entries) => entries.reduce((sum, { amount }) => sum + Number(amount.uc), 0);

export async function listOrders({ auditors }, tenants = Object.keys(auditors)) {
  const orders = [];
  for (const tenant of tenants)
    for await (const order of auditors[tenant].orders.iterate()) orders.push({ ...order, tenant });
  return orders;
}

/** The tasks of each order: those that were sent under one key by one tenant. */
function tasksByOrder({ ledger }) {
  const groups = new Map();
  for (const entry of ledger) {
    const name = `${entry.idempotency_key} ${entry.input.prompt.split("@")[1]}`;
    groups.set(name, [...(groups.get(name) ?? []), entry]);
  }
  return [...groups.values()];
}

/** The app's budget bounds all of its tenants. Only a twin can pass it, and that is counted later. */
export async function checkBudget(round) {
  if (!round.budget) return;
  const { sandbox } = round.world;
  const { auditors } = round;
  const sent = sandbox.ledger.slice();
  const { limit, held, spent } = await auditors.app.budgets.status(round.budget);
  if (auditors !== round.auditors || round.isMoving) return;
  sandbox.advance(0);
  const live = sent.filter(({ state }) => state !== "refunded");
  const used = Number(held.uc) + Number(spent.uc);
  if (round.ignoresKeys) return;
  if (used > Number(limit.uc)) round.violate("budget passed", `${used} of ${limit.uc} UC`);
  if (used < sumUc(live))
    round.violate("budget passed", `${sumUc(live)} UC are charged, and only ${used} counted`);
}

/** A caller who is told of a task must have been told the truth. */
export function checkEndings(round) {
  const byId = new Map(round.world.sandbox.ledger.map((entry) => [entry.task_id, entry]));
  for (const { prompt, ending } of round.endings) {
    if (ending.charge === "possible") round.count("unresolved");
    const named = byId.get(ending.task_id)?.input.prompt;
    if (named && named.split("@")[1] !== prompt.split("@")[1])
      round.violate("shown to another", prompt);
    else if (ending.task_id && named !== prompt) round.violate("lost task", prompt);
    if (round.ignoresKeys) continue;
    const charged = round.tasksOf(prompt);
    if (charged.length > 1) round.violate("charged twice", prompt);
    if (ending.task_id && !ending.code && charged.some(({ task_id }) => task_id !== ending.task_id))
      round.violate("lost task", prompt);
  }
}

/** Of the tasks that an order has made, one is on it, or it still says that its outcome is unknown. No tenant has another's. */
export async function checkOrders(round) {
  const orders = await listOrders(round);
  const recorded = new Map(orders.map(({ task_id, tenant }) => [task_id, tenant]));
  const unknown = new Set(
    orders
      .filter(({ state }) => state === "outcome_unknown")
      .map(
        ({ tenant, client_request_id }) => `${round.keyOf(tenant, client_request_id)} ${tenant}`,
      ),
  );
  for (const tasks of tasksByOrder(round.world.sandbox)) {
    const [{ idempotency_key, input }] = tasks;
    const tenant = input.prompt.split("@")[1];
    const holder = tasks.map(({ task_id }) => recorded.get(task_id)).find(Boolean);
    if (holder && holder !== tenant) round.violate("shown to another", input.prompt);
    if (!holder && !unknown.has(`${idempotency_key} ${tenant}`))
      round.violate("lost task", input.prompt);
  }
}

/**
 * Every task that is no order's own is some order's twin, and the owner has been told. An order whose model
 * is its own makes one twin at most. The history cannot tell apart orders of one model that are in doubt together.
 */
export async function checkTwins(round) {
  const { sandbox, alerts } = round.world;
  const orders = await listOrders(round);
  const own = new Set(orders.map(({ task_id }) => task_id));
  const twins = orders.flatMap(({ possible_twins }) => possible_twins);
  round.count("twins", twins.length);
  if (new Set(twins).size < twins.length || twins.some((id) => own.has(id)))
    round.violate("hidden twin", "one is counted twice");
  for (const { task_id, input } of sandbox.ledger)
    if (!own.has(task_id) && !twins.includes(task_id))
      round.violate(round.ignoresKeys ? "hidden twin" : "lost task", `${input.prompt}: ${task_id}`);
  const told = alerts.filter(({ code }) => code === "possible_twin");
  for (const { possible_twins, client_request_id, job_id } of orders) {
    const isTold = told.some(
      (alert) =>
        alert.client_request_id === client_request_id ||
        (client_request_id.startsWith("job_") && alert.job_id === (job_id ?? alert.job_id)),
    );
    if (possible_twins.length > 0 && !isTold)
      round.violate("hidden twin", `nobody was told of ${client_request_id}`);
  }
  for (const [{ model, input }, ...more] of tasksByOrder(sandbox)) {
    const isAlone = OWN_MODELS.includes(model);
    if (more.length > 0)
      round.count(
        `${isAlone ? "alone" : "shared"}_with_${more.length > 1 ? "more_twins" : "a_twin"}`,
      );
    if (more.length > 1 && isAlone) round.violate("many twins", input.prompt);
  }
}

/** Once the faults have stopped: every order has ended, with its results stored and its bill counted. A step that was given up stays spent. */
export async function checkSettled(round, { givenUpUc }) {
  const { sandbox, storedKeys } = round.world;
  for (const { client_request_id: id, state, task_id, results } of await listOrders(round)) {
    if (state === "outcome_unknown" || state === "running")
      round.violate("never ends", `${id} is ${state}`);
    const isStored = results[0]?.stored_key && storedKeys.has(`${task_id}-1.png`);
    if (state === "completed" && !isStored && !id.startsWith("job_"))
      round.violate("never ends", `${id} is not stored`);
  }
  const charged = sumUc(sandbox.ledger.filter(({ state }) => state === "charged"));
  const { held, spent } = await round.auditors.app.budgets.status(round.budget);
  if (held.uc !== "0" || Number(spent.uc) < charged || Number(spent.uc) > charged + givenUpUc)
    round.violate("never ends", `${held.uc} UC held, ${spent.uc} spent, ${charged} charged`);
}
