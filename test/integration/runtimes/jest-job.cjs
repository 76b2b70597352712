const { EvoLink, memoryJournal, QuoteError } = require("evolink-sdk");
const { createProbe } = require("evolink-sdk/media");
const { createRouter } = require("evolink-sdk/router");
const { createSandbox } = require("evolink-sdk/testing");

test("the CommonJS build works, and its entries share their classes", async () => {
  for (const entry of Object.keys(require("evolink-sdk/package.json").exports))
    require(`evolink-sdk${entry.slice(1)}`);
  const { fetch, clock } = createSandbox();
  const evolink = new EvoLink({
    apiKey: "sk-test",
    fetch,
    clock,
    journal: memoryJournal(),
    probe: createProbe(),
  });
  const router = createRouter(evolink);
  const { task } = await router.run({ type: "image", input: { prompt: "a" } });
  const picture = await (await evolink.files.download(task.results[0].url)).blob();
  const job = { type: "image", input: { prompt: "a", reference_images: [picture] } };
  expect((await router.run(job)).task.status).toBe("completed");
  await expect(router.run({ ...job, max_cost_usd: 0.0001 })).rejects.toBeInstanceOf(QuoteError);
});
