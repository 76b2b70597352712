import { type Answer, attempt, type HttpRequest } from "./attempt.js";
import type { Line } from "./connection.js";
import { withRetries } from "./retry.js";

interface Entry {
  value: unknown;
  storedAt: number;
  etag: string | null;
  size: number;
}

const MAX_ENTRIES = 512;
const MAX_CHARACTERS = 8_000_000;

/** Settled answers by credential and URL, oldest out first. It holds no promise or timer, which edge runtimes would kill. */
export class Cache {
  readonly #entries = new Map<string, Entry>();
  #size = 0;

  /** Age is elapsed time, so a wrong clock does no harm, and one that is set back only costs a read. */
  isFresh(name: string, maxAgeMs: number): boolean {
    const age = Date.now() - (this.#entries.get(name)?.storedAt ?? Number.NaN);
    return age >= 0 && age < maxAgeMs;
  }

  /** Notes that something happened just now. */
  mark(name: string): void {
    this.#store(name, { value: undefined, storedAt: Date.now(), etag: null, size: 0 });
  }

  /** Reads a URL, from the cache while that is fresh, and revalidating it by ETag afterwards. */
  async read<T>(
    line: Line,
    request: HttpRequest & { maxAgeMs: number; longestPauseMs?: number },
    parse: (answer: Answer) => T,
  ): Promise<T> {
    const name = `${request.key ?? ""} ${request.url}`;
    const known = this.#entries.get(name);
    if (known && this.isFresh(name, request.maxAgeMs)) return known.value as T;

    const load = async (): Promise<Entry> => {
      const storedAt = Date.now();
      const answer = await attempt(
        line,
        known?.etag ? { ...request, headers: { "if-none-match": known.etag } } : request,
      );
      if (answer.status === 304 && known) return { ...known, storedAt };
      return {
        value: parse(answer),
        storedAt,
        etag: answer.headers.get("etag"),
        size: answer.text?.length ?? 0,
      };
    };
    const entry = await withRetries(line, load, request.longestPauseMs);
    this.#store(name, entry);
    return entry.value as T;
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
