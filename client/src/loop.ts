const FIRST_RETRY_MS = 2_000;
const LONGEST_RETRY_MS = 5 * 60_000;

/** Runs one pass at a time, so that a registration and a logout never race, and repeats it until it succeeds. */
export class Loop {
  private last: Promise<unknown> = Promise.resolve();
  private waiting?: Promise<void>;
  private retry?: ReturnType<typeof setTimeout>;
  private failures = 0;

  /** `pass` answers whether it is finished, and never throws. */
  constructor(private readonly pass: () => Promise<boolean>) {}

  /** Ends after a pass that began after this call. Callers who wait together share one. */
  run(): Promise<void> {
    return (this.waiting ??= this.between(async () => {
      this.waiting = undefined;
      clearTimeout(this.retry);
      if (await this.pass()) this.failures = 0;
      else this.retry = setTimeout(() => void this.run(), this.nextDelay());
    }));
  }

  /** Runs `work` while no pass does. */
  between<T>(work: () => Promise<T>): Promise<T> {
    const result = this.last.then(work);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Spread at random, or every phone would come back from an outage in the same second. */
  private nextDelay(): number {
    return Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
  }
}
