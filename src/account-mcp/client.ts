import { unlessStopped } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import { type EditJob, editImage, runUtility, type UtilityJob } from "./file-jobs.js";
import { invoke } from "./invoke.js";
import type { Execution } from "./operations/account.js";
import type { AccountFile } from "./operations/files.js";
import {
  type ListName,
  OPERATIONS,
  type OperationData,
  type OperationInput,
  type OperationName,
} from "./operations/index.js";
import type { Open } from "./operations/operation.js";
import type { OperationResult, Unresolved } from "./results.js";
import { type AccountOptions, type McpConnection, type Session, withSession } from "./session.js";
import { settle } from "./settle.js";
import {
  describeFile,
  type LocalFile,
  readArtifact,
  type UploadOptions,
  uploadFile,
} from "./transfer.js";
import {
  type ActionState,
  awaitAction,
  type PendingAction,
  revealWhenApproved,
  startAction,
  waitForTask,
} from "./waiting.js";

/** The input and options of an operation. The input may be left out if none of it is required. */
export type OperationArguments<N extends OperationName> =
  Record<never, never> extends OperationInput<N>
    ? [input?: OperationInput<N>, options?: AccountOptions]
    : [input: OperationInput<N>, options?: AccountOptions];

/** A typed client of the account MCP service, over a connection that you make. */
export class AccountMcpClient {
  readonly #connection: McpConnection;

  constructor(connection: McpConnection) {
    if (typeof connection?.callTool !== "function")
      throw invalid("connection", "Must have the callTool and listTools of an MCP client.");
    this.#connection = connection;
  }

  /**
   * Runs any operation. A read gives its data; a write tells a first result from a replay and from
   * an unresolved one.
   *
   * @example
   * ```ts
   * const { balance } = await account.call("get_balance");
   * ```
   */
  call<N extends OperationName>(
    name: N,
    ...[input, options]: OperationArguments<N>
  ): Promise<OperationResult<N>> {
    return this.#run(options, (session) => invoke(session, name, input as OperationInput<N>));
  }

  /**
   * Yields every item of a list, page after page. `timeoutMs` bounds each page.
   *
   * @example
   * ```ts
   * for await (const key of account.paginate("list_api_keys")) console.log(key);
   * ```
   */
  async *paginate<N extends ListName>(
    name: N,
    input?: OperationInput<N>,
    options?: CallOptions,
  ): AsyncGenerator<Open, void> {
    if (!String(name).startsWith("list_"))
      throw invalid("name", "Must be one of the list_ operations.");
    const isPaged = "page" in Object(Object(OPERATIONS[name]?.input).shape);
    const seen = new Set<string>();
    for (let page: number = Object(input).page ?? 1; ; page++) {
      const data: Open = await this.#run(options, (session) =>
        invoke(session, name as ListName, isPaged ? { ...input, page } : { ...input }),
      );
      const items =
        [data.items, data, ...Object.values(data)].find(Array.isArray)?.filter(isObject) ?? [];
      // A row that a new one has pushed onto this page was yielded with the last. Equal rows without
      // an id may be different things, so they count as repeats only if a whole page recurs with no total.
      const total = Number(data.total ?? Number.NaN);
      const wasSeen = (item: JsonObject): boolean => seen.has(JSON.stringify(item));
      const recurs = Number.isNaN(total) && items.every(wasSeen);
      const isRepeat = (item: JsonObject): boolean => wasSeen(item) && ("id" in item || recurs);
      const fresh = items.filter((item) => !isRepeat(item));
      seen.clear();
      for (const item of items) seen.add(JSON.stringify(item));
      yield* fresh;
      const size = Number(data.page_size ?? data.pageSize ?? items.length);
      if (!isPaged || fresh.length === 0 || page * size >= total) return;
    }
  }

  /**
   * The operations that this connection's scopes allow.
   *
   * @example
   * ```ts
   * const mayGenerate = (await account.available()).includes("generate_image");
   * ```
   */
  available(options?: CallOptions): Promise<OperationName[]> {
    return this.#run(options, async ({ connection, signal }) => {
      const names = new Set<string>();
      let cursor: string | undefined;
      do {
        const listing = connection.listTools({ cursor }, { signal });
        const page = await unlessStopped(listing, signal);
        for (const { name } of page.tools) names.add(name);
        cursor = page.tools.length > 0 && page.nextCursor !== cursor ? page.nextCursor : undefined;
      } while (cursor);
      return (Object.keys(OPERATIONS) as OperationName[]).filter((name) => names.has(name));
    });
  }

  /**
   * Follows an unresolved write through `get_execution` until it is no longer pending. Its status
   * may remain `unknown`.
   *
   * @example
   * ```ts
   * const write = await account.call("generate_image", { body: { model: "m", prompt: "a cup" } });
   * if (write.outcome === "execution_pending") console.log(await account.settle(write));
   * ```
   */
  settle(write: Unresolved, options?: CallOptions): Promise<Execution> {
    return this.#run(options, (session) => settle(session, write));
  }

  /**
   * Uploads up to 250 MiB in chunks of 1 MiB, and verifies its SHA-256. Repeat it with `resume`,
   * or the same key, to finish it.
   *
   * @example
   * ```ts
   * const { id } = await account.upload(new File(["Hello"], "a.txt", { type: "text/plain" }));
   * ```
   */
  upload(file: LocalFile, options: UploadOptions = {}): Promise<AccountFile> {
    const idempotencyKey = options.idempotencyKey ?? options.resume?.idempotencyKey;
    return this.#run({ ...options, idempotencyKey }, async (session) =>
      uploadFile(session, await describeFile(file, "file"), options),
    );
  }

  /**
   * Streams a file or artifact, and verifies its SHA-256. `timeoutMs` bounds each chunk.
   *
   * @example
   * ```ts
   * const text = await new Response(account.readArtifact("file_1")).text();
   * ```
   */
  readArtifact(fileId: string, options?: CallOptions): ReadableStream<Uint8Array> {
    return readArtifact(fileId, (run) => this.#run(options, run));
  }

  /**
   * Checks the files against the utility's schema, uploads them, and runs it.
   *
   * @example
   * ```ts
   * const run = (utility: UtilityName) => account.runUtility({ utility, files: { file: "file_1" } });
   * ```
   */
  runUtility(job: UtilityJob, options?: AccountOptions): Promise<OperationResult<"run_utility">> {
    return this.#run(options, (session) => runUtility(session, job));
  }

  /**
   * *Paid.** Checks the files against the limits of an edit, uploads them, and runs `edit_image`.
   *
   * @example
   * ```ts
   * await account.editImage({ body: { model: "m", prompt: "in blue" }, files: { image: "file_1" } });
   * ```
   */
  editImage(job: EditJob, options?: AccountOptions): Promise<OperationResult<"edit_image">> {
    return this.#run(options, (session) => editImage(session, job));
  }

  /**
   * Waits for a task to succeed, 30 minutes by default, and gives what `get_task` then says.
   *
   * @example
   * ```ts
   * console.log(await account.waitForTask(taskId));
   * ```
   */
  waitForTask(taskId: string, options?: CallOptions): Promise<Open> {
    return this.#run(options, (session) => waitForTask(session, taskId));
  }

  /**
   * Asks for a key's secret. Once the user has approved, `wait` gives it, once.
   *
   * @example
   * ```ts
   * const action = await account.revealKey("key_1");
   * console.log(`Approve it at ${action.confirmation_url}`);
   * const { key } = await action.wait();
   * ```
   */
  revealKey(
    keyId: string,
    options?: AccountOptions,
  ): Promise<PendingAction<OperationData<"reveal_api_key">>> {
    return this.#run(options, (session) =>
      startAction(session, "start_reveal_key_action", { key_id: keyId }, revealWhenApproved),
    );
  }

  /**
   * Asks to cancel a subscription. It is not cancelled until `wait` resolves.
   *
   * @example
   * ```ts
   * const { confirmation_url, wait } = await account.cancelSubscription("sub_1");
   * ```
   */
  cancelSubscription(
    subscriptionNo: string,
    options?: AccountOptions,
  ): Promise<PendingAction<ActionState>> {
    return this.#run(options, (session) =>
      startAction(session, "cancel_subscription", { subscription_no: subscriptionNo }, awaitAction),
    );
  }

  /**
   * Asks to change the password or delete the account. The user finishes either on the web.
   *
   * @example
   * ```ts
   * const { confirmation_url } = await account.startAccountAction("password_change");
   * ```
   */
  startAccountAction(
    kind: "password_change" | "delete_account",
    options?: AccountOptions,
  ): Promise<PendingAction<ActionState>> {
    return this.#run(options, (session) =>
      startAction(session, "start_account_action", { kind }, awaitAction),
    );
  }

  #run<T>(options: AccountOptions | undefined, run: (session: Session) => Promise<T>): Promise<T> {
    return withSession(this.#connection, options, run);
  }
}
