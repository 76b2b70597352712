import { cpSync, readFileSync } from "node:fs";
import { fileJournal } from "evolink-sdk/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { failure, IMAGE, prompts, setup, temporaryFolder } from "../../support/setup.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };

describe("what was stored in version 1 still opens", () => {
  const STORED = new URL("../../fixtures/stored/", import.meta.url);
  const stored = () => {
    const folder = temporaryFolder();
    cpSync(new URL("journal-v1", STORED), folder, { recursive: true });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 10, 1, 1) });
    onTestFinished(() => vi.useRealTimers());
    return setup({}, { journal: fileJournal(folder) });
  };

  test("a journal", async () => {
    const { sandbox, evolink } = stored();
    const submit = (client_request_id) =>
      evolink.tasks.submit({ ...IMAGE, client_request_id, max_cost_usd: 0.0001 });
    expect(await submit("accepted")).toMatchObject({
      task_id: "task-unified-1793491200-00000000",
      reserved: { uc: "2600" },
    });
    expect((await failure(submit("refused"))).toJSON()).toMatchObject({
      code: "cost_exceeds_cap",
      charge: "none",
    });
    expect(
      (
        await evolink.tasks.submitBatch({
          model: IMAGE.model,
          inputs: prompts(2),
          client_request_id: "batch",
        })
      ).complete,
    ).toBe(true);
    expect(sandbox.ledger).toEqual([]);
    await submit("unresolved");
    expect(sandbox.ledger).toMatchObject([{ input: IMAGE.input }]);
  });

  test("a quote", async () => {
    const pricing_quote = JSON.parse(readFileSync(new URL("quote-v1.json", STORED), "utf8"));
    expect(
      (await stored().evolink.tasks.submit({ ...ORDER, pricing_quote })).estimate_skipped,
    ).toBe(false);
  });
});
