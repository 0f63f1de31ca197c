import { Queue } from "./queue.js";

const FIRST_RETRY_MS = 2_000;
const LONGEST_RETRY_MS = 5 * 60_000;

/**
 * Runs one sync pass at a time, so that a registration and a logout never race. A pass that fails is retried until
 * one succeeds.
 */
export class Loop {
  private readonly queue = new Queue();
  private waiting?: Promise<void>;
  private retry?: ReturnType<typeof setTimeout>;
  private failures = 0;
  private askedDelayMs = 0;

  /** `pass` returns true if nothing needs a retry. It must not throw. */
  constructor(private readonly pass: () => Promise<boolean>) {}

  /** Resolves once a pass that started after this call has ended. Callers that wait together share one pass. */
  run(): Promise<void> {
    return (this.waiting ??= this.runExclusively(async () => {
      this.waiting = undefined;
      clearTimeout(this.retry);
      this.askedDelayMs = 0;
      if (await this.pass()) this.failures = 0;
      else this.retry = setTimeout(() => void this.run(), this.askedDelayMs + this.nextDelay());
    }));
  }

  /** Puts off the retry of the running pass by at least this long. */
  delayRetry(seconds: number): void {
    this.askedDelayMs = Math.max(this.askedDelayMs, seconds * 1000);
  }

  /** Runs `work` after any running or queued pass, and keeps later passes waiting until it has ended. */
  runExclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.queue.run(work);
  }

  /** Backs off exponentially, with jitter so that phones don't all retry at the same moment after an outage. */
  private nextDelay(): number {
    return Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
  }
}
