import type { Clock } from "../core/clock.js";
import { sleep } from "../core/deadline.js";
import { type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import type { Answer, HttpRequest } from "./attempt.js";
import { attempt } from "./attempt.js";
import type { Transport } from "./connection.js";
import { withRetries } from "./retry.js";

interface Entry {
  value: unknown;
  storedAt: number;
  etag: string | null;
  size: number;
}

/** A read that some call has begun. Others wait for it, but only until its lease runs out. */
interface Lease {
  endsAt: number;
  ms: number;
  failure?: EvoLinkError;
}

const MAX_ENTRIES = 512;
const MAX_CHARACTERS = 8_000_000;
const FIRST_LEASE_MS = 1000;

/**
 * What a client remembers between calls, oldest out first. It holds no promise or timer, since
 * edge runtimes kill those with the request that made them.
 */
export class Cache {
  readonly #entries = new Map<string, Entry>();
  readonly #leases = new Map<string, Lease>();
  readonly #bought = new Set<string>();
  readonly #clock: Clock;
  #size = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Age is elapsed time, so a wrong clock does no harm, and one that is set back only costs a read. */
  get<T>(name: string, maxAgeMs: number): T | undefined {
    const entry = this.#entries.get(name);
    const age = this.#clock.now() - (entry?.storedAt ?? Number.NaN);
    return age >= 0 && age < maxAgeMs ? (entry?.value as T) : undefined;
  }

  set(name: string, value: unknown): void {
    this.#store(name, { value, storedAt: this.#clock.now(), etag: null, size: 0 });
  }

  noteBought(taskId: string): void {
    this.#bought.add(taskId);
    if (this.#bought.size > MAX_ENTRIES)
      this.#bought.delete(this.#bought.values().next().value ?? "");
  }

  /** Whether this client has lately bought the task, which the service may not show yet. */
  wasBought(taskId: string): boolean {
    return this.#bought.has(taskId);
  }

  /** Reads a URL: from the cache while that is fresh, then by ETag. Calls at one time share a read. */
  async read<T>(
    transport: Transport,
    request: HttpRequest & { maxAgeMs: number; longestPauseMs?: number },
    parse: (answer: Answer) => T,
  ): Promise<T> {
    const name = `${request.key ?? ""} ${request.url}`;
    for (let pause = 2; ; pause = Math.min(pause * 2, 50)) {
      const value = this.get<T>(name, request.maxAgeMs);
      if (value !== undefined) return value;
      const lease = this.#leases.get(name);
      const left = (lease?.endsAt ?? 0) - this.#clock.now();
      if (!lease || left <= 0 || left > lease.ms) break;
      await sleep(pause, transport);
      if (lease.failure) throw lease.failure;
    }

    // An expired lease is renewed in place, so that all who wait on it learn of a failure.
    const lease = this.#leases.get(name) ?? { endsAt: 0, ms: 0 };
    // The first reader holds nobody up, since it may have died. Then 1 s, 4 s, 16 s and so on.
    lease.ms = this.#leases.has(name) ? lease.ms * 4 || FIRST_LEASE_MS : 0;
    lease.endsAt = this.#clock.now() + lease.ms;
    this.#leases.set(name, lease);
    try {
      const load = (): Promise<Entry> =>
        this.#load(transport, request, this.#entries.get(name), parse);
      const entry = await withRetries(transport, load, request.longestPauseMs);
      this.#store(name, entry);
      return entry.value as T;
    } catch (error) {
      if (!transport.signal.aborted) lease.failure = toEvoLinkError(error);
      throw error;
    } finally {
      this.#leases.delete(name);
    }
  }

  async #load(
    transport: Transport,
    request: HttpRequest,
    known: Entry | undefined,
    parse: (answer: Answer) => unknown,
  ): Promise<Entry> {
    const storedAt = this.#clock.now();
    const headers = known?.etag ? { "if-none-match": known.etag } : undefined;
    const answer = await attempt(transport, { ...request, headers });
    if (answer.status === 304 && known) return { ...known, storedAt };
    const size = answer.text?.length ?? 0;
    return { value: parse(answer), storedAt, etag: answer.headers.get("etag"), size };
  }

  #store(name: string, entry: Entry): void {
    this.#drop(name);
    this.#entries.set(name, entry);
    this.#size += entry.size;
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= MAX_ENTRIES && this.#size <= MAX_CHARACTERS) break;
      this.#drop(oldest);
    }
  }

  #drop(name: string): void {
    this.#size -= this.#entries.get(name)?.size ?? 0;
    this.#entries.delete(name);
  }
}
