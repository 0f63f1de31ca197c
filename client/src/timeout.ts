const TIMEOUT_MS = 15_000;

/** Rejects if `work` takes too long. React Native's fetch and the wait for a push token never time out. */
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
