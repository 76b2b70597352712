import { join } from "node:path";
import { Queue } from "bullmq";
import { createSandbox } from "evolink-sdk/testing";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { start, succeed } from "../support/process.js";
import { serve } from "../support/serve.js";
import { pause, prompts, temporaryFolder } from "../support/setup.js";
import { CONSUMER } from "./consumer.js";

test("2,000 generations on 4 workers, one killed every 3 s and 5% of answers lost, are each charged once", async () => {
  const socket = join(temporaryFolder(), "redis.sock");
  const server = start("redis-server", ["--port", "0", "--unixsocket", socket, "--save", ""]);
  await server.printed(/ready to accept/i);
  let answers = 0;
  const sandbox = createSandbox({
    taskSeconds: 0.2,
    submitMs: 200,
    faults: () => (++answers % 20 === 0 ? "drop_after" : undefined),
  });
  const service = await serve(sandbox.fetch);
  const options = {
    cwd: join(CONSUMER, "examples/bullmq-worker"),
    env: { ...service.env, REDIS_URL: socket },
  };
  const startWorker = () =>
    start(process.execPath, ["--import", "tsx", "worker.ts"], options).child;
  const workers = Array.from({ length: 4 }, startWorker);
  const connection = new Redis(socket);
  const queue = new Queue("generations", { connection });
  onTestFinished(async () => {
    await queue.close();
    connection.disconnect();
    for (const child of [...workers, server.child]) child.kill("SIGKILL");
    service.close();
  });

  const input = prompts(2000)
    .map(({ prompt }) => `${prompt}\r\n`)
    .join("");
  await succeed(process.execPath, ["--import", "tsx", "enqueue.ts", "catalogue", "0.01"], {
    ...options,
    input,
  });
  let kills = 0;
  while ((await queue.getJobCountByTypes("completed", "failed")) < 2000) {
    await pause(3000);
    workers.shift().kill("SIGKILL");
    workers.push(startWorker());
    kills++;
  }

  sandbox.advance(0);
  const jobs = await queue.getCompleted();
  const bought = sandbox.ledger.map(
    ({ input, task_id, state }) => `${input.prompt} ${task_id} ${state}`,
  );
  expect(bought).toEqual(
    expect.arrayContaining(
      jobs.map(({ data, returnvalue }) => `${data.input.prompt} ${returnvalue.task_id} charged`),
    ),
  );
  expect(new Set(sandbox.ledger.map(({ input }) => input.prompt)).size).toBe(bought.length);
  // Such a journal cannot tell other workers' tasks from twins, so two lost answers in a row need a person.
  for (const { failedReason } of await queue.getFailed())
    expect(failedReason).toContain("The answers to this request were lost");
  expect(jobs.length).toBeGreaterThan(1950);
  expect(kills).toBeGreaterThan(3);
  expect(jobs.filter(({ attemptsStarted }) => attemptsStarted > 1).length).toBeGreaterThan(10);
});
