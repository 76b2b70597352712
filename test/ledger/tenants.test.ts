import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { bucket, wrapJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { failure, virtualSetup } from "../support/setup.js";

const tenantsOf = (evolink) =>
  ["sk-ann-0123456789", "sk-bob-0123456789"].map((apiKey) => evolink.withOptions({ apiKey }));

/** As 0.2 wrote them: the orders do not say whose they are. */
const withoutAccounts = () => {
  const journal = memoryJournal();
  const strip = (row) => ({
    ...row,
    data: JSON.stringify({ ...JSON.parse(row.data), account: undefined }),
  });
  return wrapJournal(
    (name, run, row) => (name === "put" ? journal.orderStore.put(strip(row)) : run()),
    journal,
  );
};

test.each([memoryJournal, withoutAccounts])(
  "tenants with only a key see their own orders alone",
  async (open) => {
    const { sandbox, evolink } = virtualSetup({}, { journal: open() });
    const [ann, bob] = tenantsOf(evolink);
    const { id } = await ann.tasks.run(order("a"));
    await bob.tasks.submit(order("b"));
    sandbox.advance(120_000);

    const ids = async ({ orders }) =>
      (await orders.list({ limit: 1 })).orders.map((one) => one.client_request_id);
    expect({ ann: await ids(ann), bob: await ids(bob) }).toEqual({ ann: ["a"], bob: ["b"] });
    expect(await bob.orders.get("a")).toBeNull();
    expect(await bob.withOptions({ budgets: [fits(1)] }).orders.get("a")).toBeNull();
    expect(await ann.orders.sync()).toEqual({ checked: 0, warnings: [] });
    expect(await bob.orders.prune({ before: "1m" })).toEqual({ pruned: 0 });
    for (const input of [order("a").input, { prompt: "other" }]) {
      const error = await failure(bob.tasks.run(order("a", { input })));
      expect(error).toMatchObject({ code: "credential_changed", retryable: false });
      expect(JSON.stringify(error)).not.toContain(id);
    }
    expect(JSON.stringify(await failure(bob.tasks.resolve("a", { abandon: true })))).not.toContain(
      id,
    );
    expect((await ann.tasks.run(order("a"))).id).toBe(id);
    // A client that is not a tenant's finds the id under any key, so a rotated key buys nothing again.
    expect((await evolink.tasks.submit(order("a"))).task_id).toBe(id);
    expect(sandbox.ledger).toHaveLength(2);
  },
);

test("a tenant's budgets are added to the client's", async () => {
  const { evolink } = virtualSetup(
    {},
    { journal: memoryJournal(), budgets: [fits(1, { id: "all" })] },
  );
  const { tasks } = evolink.withOptions({ budgets: [fits(5)] });
  await tasks.submit(order("a"));
  expect(await failure(tasks.submit(order("b")))).toMatchObject({
    code: "budget_exceeded",
    budget: { id: "all" },
  });
});

test("a tenant that reads another's task neither settles nor stores it, and learns nothing from an error", async () => {
  const { keys, store } = bucket();
  const { evolink } = virtualSetup({}, { journal: memoryJournal(), store });
  const [ann, bob] = tenantsOf(evolink);
  const { task_id } = await ann.tasks.submit(order("a"));
  await bob.tasks.get(task_id);
  expect([keys, (await ann.orders.list()).orders[0].state]).toEqual([[], "running"]);
  const error = await failure(bob.tasks.submit(order("a", { max_cost_usd: "much" })));
  expect([error.charge, error.task_id]).toEqual(["possible", undefined]);
});

test("a retired id is still its sender's, and one that nobody has sent under is anyone's", async () => {
  const { sandbox, evolink } = virtualSetup({}, { journal: memoryJournal() });
  const [ann, bob] = tenantsOf(evolink);
  sandbox.inject("submit", "key_expired");
  await failure(ann.tasks.submit(order("a")));
  for (const id of "ab") await ann.tasks.resolve(id, { retire: true });
  expect([await ann.orders.get("a"), await bob.orders.get("a")]).toMatchObject([
    { state: "refused" },
    null,
  ]);
  expect((await failure(bob.tasks.submit(order("b")))).code).toBe("id_retired");
});
