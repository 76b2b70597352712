// Reads EvoLink's free routes with your key, and says where they differ from what the SDK expects. It changes nothing.
import { EvoLink, getModelReference, isEvoLinkError, type Task } from "evolink-sdk";

if (!process.env.EVOLINK_API_KEY?.trim()) {
  console.error("Set EVOLINK_API_KEY first. The check spends nothing.");
  process.exit(2);
}

const { account, files, models, pricing, tasks } = new EvoLink();
const STATUSES = ["pending", "processing", "completed", "failed", "cancelled"];

function oddities(task: Task): string[] {
  const absent = (["model", "type", "created_at"] as const).filter((name) => task[name] === null);
  return [
    ...absent.map((name) => `${task.id} has no readable ${name}.`),
    ...(STATUSES.includes(task.status)
      ? []
      : [`${task.id} has the unknown status ${task.status}.`]),
    ...(task.status === "completed" && !task.cost
      ? [`${task.id} completed without a readable cost.`]
      : []),
  ];
}

/** Each gives its differences, or words for why it could not look. An answer that fails its schema throws. */
const CHECKS: Record<string, () => Promise<string[] | string>> = {
  balance: () => account.balance().then(() => []),
  "catalog, health and models": async () => {
    const { warnings, total_matches } = await models.search();
    return total_matches > 0 ? warnings : [...warnings, "No model is available to this key."];
  },
  "public prices": async () => {
    const { models: rules, warnings } = await pricing.rules({ price_scope: "public_default" });
    const differences = [...warnings];
    for (const { model_id: model } of rules.filter(
      ({ model_id, pricing_status }) =>
        pricing_status === "available" && getModelReference(model_id),
    )) {
      const { example } = await models.get(model);
      const { excluded } = await pricing.compare({ models: [model], input: example ?? {} });
      for (const { estimate, reason } of excluded)
        if (estimate?.status === "no_price") differences.push(`${model}: ${reason}`);
    }
    return differences;
  },
  "account prices": async () => (await pricing.rules({ model: "z-image-turbo" })).warnings,
  tasks: async () => {
    const page = await tasks.list({ limit: 10 });
    const ids = page.tasks.map(({ id }) => id);
    if (!ids[0])
      return page.warnings.length > 0 ? page.warnings : "the account has no task to read";
    const many = await tasks.getMany(ids);
    const read = [...page.tasks, ...many.tasks, await tasks.get(ids[0])];
    return [
      ...page.warnings,
      ...many.missing.map((id) => `A batch read left out ${id}.`),
      ...new Set(read.flatMap(oddities)),
    ];
  },
  "file quota": () => files.quota().then(() => []),
  "file list": () => files.list().then(() => []),
};

for (const [name, check] of Object.entries(CHECKS)) {
  const result = await check().catch((error: unknown) => [
    isEvoLinkError(error) ? error.message : String(error),
  ]);
  if (typeof result === "string") console.log(`skipped  ${name}: ${result}`);
  else if (result.length === 0) console.log(`ok       ${name}`);
  else process.exitCode = 1;
  if (Array.isArray(result))
    for (const difference of result) console.log(`DIFFERS  ${name}: ${difference}`);
}
