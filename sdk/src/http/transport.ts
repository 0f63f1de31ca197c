// Sends a request: builds it, signs each try, and gives each try its time.
import { ConnectionError, DaybellError, InvalidCallError } from "../errors.js";
import type { CallOptions, DaybellOptions } from "../options.js";
import { parseBaseUrl, urlOf, type Values } from "./address.js";
import { authorizer } from "./authorization.js";
import { bodyOf } from "./body.js";
import { readResponse } from "./response.js";
import { type Handling, withRetries } from "./retries.js";

/** The failures that come before any of the request has left. */
const NOT_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface Parts {
  path?: Values;
  query?: Values;
  header?: Record<string, string>;
  body?: unknown;
}

/** `route` is a method and a path template, such as "GET /v1/users/{userId}". */
export type Transport = (route: string, parts: Parts & Handling, options?: CallOptions) => Promise<unknown>;

export function transport(options: DaybellOptions): Transport {
  const base = parseBaseUrl(options?.baseUrl);
  const retries = checkWhole("retries", options.retries ?? 3, 0, 100);
  const timeoutMs = checkWhole("timeoutMs", options.timeoutMs ?? 35_000, 1, LONGEST_TIMEOUT_MS);
  const authorize = authorizer(base, options);

  return async (route, { header, repeat, onRetry, ...parts }, { signal } = {}) => {
    const [method, template] = route.split(" ") as [string, string];
    const build = ({ path, query, body }: Parts) => ({ url: urlOf(base, template, path, query), body: bodyOf(body) });
    const first = build(parts);
    const again = onRetry ? build({ ...parts, ...onRetry }) : first;
    const own = checkHeaders({ ...header, "content-type": "application/json" });

    async function attempt(isRetry: boolean): Promise<unknown> {
      const { url, body } = isRetry ? again : first;
      let hasLeft = false;
      const [response, text] = await withDeadline(timeoutMs, signal, async (ended) => {
        const headers = { ...own, ...(await authorize(method, url, body)) };
        ended.throwIfAborted();
        hasLeft = true;
        const request = { method, headers, body, redirect: "manual", signal: ended } as const;
        const response = await (options.fetch ?? fetch)(url.href, request);
        return [response, await response.text()] as const;
      }).catch((error) => {
        signal?.throwIfAborted();
        throw error instanceof DaybellError ? error : connectionError(route, base, error, hasLeft);
      });
      return readResponse(route, response, text);
    }
    return withRetries(attempt, { repeat, retries, isWrite: method !== "GET", signal });
  };
}

/** Ends at the deadline or the signal, even if `work` doesn't: a search for credentials takes no signal. */
async function withDeadline<T>(
  timeoutMs: number,
  signal: AbortSignal | undefined,
  work: (ended: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  const timer = setTimeout(() => controller.abort(new Error(`timed out after ${timeoutMs} ms`)), timeoutMs);
  signal?.addEventListener("abort", abort);
  try {
    return await new Promise<T>((resolve, reject) => {
      controller.signal.addEventListener("abort", () => reject(controller.signal.reason));
      work(controller.signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function connectionError(route: string, base: URL, error: Error, hasLeft: boolean): ConnectionError {
  const { code = "", message } = (error.cause ?? error) as NodeJS.ErrnoException;
  const what = hasLeft ? `got no response from ${base.host}` : "got no AWS credentials";
  const outcomeUnknown = hasLeft && !NOT_CONNECTED.includes(code);
  return new ConnectionError(`${route} ${what}: ${message || code}`, outcomeUnknown, { cause: error });
}

function checkWhole(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InvalidCallError(`${name} must be a whole number from ${least} to ${most}`);
}

/** `fetch` would report these like a failure of the network. */
function checkHeaders(headers: Record<string, string>): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[!-~][ -~]*$/.test(value)) throw new InvalidCallError(`${JSON.stringify(value)} is not a valid ${name}`);
  }
  return headers;
}
