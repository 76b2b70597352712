import { AccountMcpClient } from "evolink-sdk/account-mcp";
import { expect, test } from "vitest";
import { collect, failure } from "../support/setup.js";

const answering = (answer) =>
  new AccountMcpClient({
    callTool: async ({ arguments: { input } }) => ({ structuredContent: answer(input) }),
  });

test("a task read that gives 404 ends the wait, and SUCCESS is success", async () => {
  const missing = answering(() => ({
    status: 404,
    response: { error: { code: "task_not_found" } },
  }));
  expect(await failure(missing.waitForTask("a"))).toMatchObject({
    code: "task_not_found",
    charge: "none",
  });
  expect(
    await answering(() => ({ status: 200, response: { status: "SUCCESS" } })).waitForTask("a"),
  ).toMatchObject({ status: 200 });
});

test.each([
  [402, "none", "new_id"],
  [500, "possible", "reconcile"],
])("a model call that gives %i has not completed", async (status, charge, retry) => {
  const account = answering(() => ({
    status: "completed",
    execution_id: "e",
    data: { status, credits_charged: null, response: {} },
  }));
  expect(await failure(account.call("generate_image", { body: {} }))).toMatchObject({
    charge,
    retry,
  });
});

test("pages of equal rows without ids are all read", async () => {
  const account = answering(() => ({
    items: Array(20).fill({ amount: 1 }),
    total: 100,
    page_size: 20,
  }));
  expect(await collect(account.paginate("list_models"))).toHaveLength(100);
});
