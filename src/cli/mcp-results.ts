import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { EvoLink, Task } from "evolink-sdk";
import { saveResults } from "evolink-sdk/node";
import { tell } from "./output.js";
import { savedRecords } from "./rows.js";

/** On every order that the MCP server makes. */
export const SERVER_METADATA = { bought_by: "mcp" };

const POLL_MS = 3000;
const RETRY_MS = 300_000;

/** Saves all that the MCP server buys, whether or not the agent asks for it. */
export class ResultKeeper {
  /** The files that the agent has been told of. */
  readonly paths = new Set<string>();
  readonly #saving = new Map<string, Promise<string[]>>();
  /** When each task may next be looked at. */
  readonly #nextAt = new Map<string, number>();

  constructor(
    readonly evolink: EvoLink,
    readonly folder: string,
  ) {}

  /** Gives a completed task's files, and downloads them unless they are there. */
  async save(task: Task): Promise<string[]> {
    const saving =
      this.#saving.get(task.id) ?? this.#download(task).finally(() => this.#saving.delete(task.id));
    this.#saving.set(task.id, saving);
    const files = await saving;
    for (const file of files) this.paths.add(file);
    return files;
  }

  /** Runs for as long as the process does. What an earlier server has left unsaved comes first. */
  async watch(): Promise<never> {
    for (;;) {
      await this.#saveEnded().catch(() => undefined);
      await setTimeout(POLL_MS, undefined, { ref: false });
    }
  }

  async #saveEnded(): Promise<void> {
    const { orders, tasks } = this.evolink;
    const own = { metadata: SERVER_METADATA, since: "7d" };
    if ((await orders.list({ ...own, state: "running", limit: 1 })).orders[0])
      await orders.sync({ timeoutMs: 30_000 });
    for await (const { task_id } of orders.iterate({ ...own, state: "completed" })) {
      if (!task_id || Date.now() < (this.#nextAt.get(task_id) ?? 0)) continue;
      const isSaved = (await savedRecords.get(`task ${task_id}`)) !== undefined;
      this.#nextAt.set(task_id, isSaved ? Number.POSITIVE_INFINITY : Date.now() + RETRY_MS);
      if (isSaved) continue;
      await tasks
        .get(task_id)
        .then((task) => this.save(task))
        .catch(({ message }) => tell(`Task ${task_id} was not saved. ${message}`));
    }
  }

  async #download(task: Task): Promise<string[]> {
    const key = `task ${task.id}`;
    const { files: earlier = [] } = (await savedRecords.get(key)) ?? {};
    if (earlier.length > 0 && earlier.every((file) => existsSync(file))) return earlier;
    const files = await saveResults(this.evolink, task, this.folder);
    // A link may come after its task has completed.
    if (files.length > 0 || task.result_data)
      await savedRecords.set(key, { version: 1, task_id: task.id, files });
    return files;
  }
}
