const TIMEOUT_MS = 15_000;

/** Neither React Native's fetch nor the wait for a push token ever gives up by itself. */
export function withTimeout<T>(what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout>;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new Error(`${what} gave no answer in ${TIMEOUT_MS / 1000} seconds`));
      controller.abort();
    }, TIMEOUT_MS);
  });
  return Promise.race([expiry, (async () => work(controller.signal))()]).finally(() => clearTimeout(timer));
}
