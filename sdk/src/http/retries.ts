// Decides whether a failed request is repeated, and when.
import { setTimeout as wait } from "node:timers/promises";
import { ApiError, RequestError } from "../errors.js";

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 8_000;
/** A limit that lasts longer, such as a day's notifications, is the caller's to wait for. */
const LONGEST_RETRY_AFTER_SECONDS = 30;

/**
 * What happens if a request is repeated after it has been carried out:
 * - `harmless`: nothing more. This is the default.
 * - `refused`: its precondition fails, because of its own first write.
 * - `doubled`: it happens twice.
 */
export type Repeat = "harmless" | "refused" | "doubled";

export interface Handling {
  repeat?: Repeat;
  /** What a retry sends in place of the first try's query or body. */
  onRetry?: { query?: Record<string, unknown>; body?: unknown };
}

interface Policy {
  repeat?: Repeat;
  retries: number;
  isWrite: boolean;
  signal?: AbortSignal;
}

export async function withRetries<T>(attempt: (isRetry: boolean) => Promise<T>, policy: Policy): Promise<T> {
  const { retries, isWrite, repeat, signal } = policy;
  let inDoubt: RequestError | undefined;
  for (let retried = 0; ; retried++) {
    try {
      return await attempt(retried > 0);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      // A 412 would tell the caller that nothing was written, and nobody knows that.
      if (inDoubt && repeat === "refused" && error instanceof ApiError && error.status === 412) throw inDoubt;
      if (isWrite && error.outcomeUnknown) inDoubt = error;
      error.outcomeUnknown = inDoubt !== undefined;
      if (retried >= retries || !mayPass(error) || (inDoubt && repeat === "doubled")) throw error;
      await wait(delayMs(error, retried), undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
}

function mayPass(error: RequestError): boolean {
  if (!(error instanceof ApiError)) return true;
  const isSoon = (error.retryAfterSeconds ?? 0) <= LONGEST_RETRY_AFTER_SECONDS;
  return PASSING_STATUSES.includes(error.status) && error.code !== "corrupt" && isSoon;
}

/** The random part also follows a `Retry-After`, so that callers who were refused together come back apart. */
function delayMs(error: RequestError, retried: number): number {
  const askedSeconds = (error instanceof ApiError && error.retryAfterSeconds) || 0;
  return askedSeconds * 1000 + Math.random() * Math.min(FIRST_BACKOFF_MS * 2 ** retried, LONGEST_BACKOFF_MS);
}
