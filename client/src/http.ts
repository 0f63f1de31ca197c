import type { ServerClock } from "./clock.js";
import { ApiError, InvalidCallError } from "./errors.js";
import type { paths } from "./schema.js";
import { withTimeout } from "./timeout.js";
import type { Problem } from "./types.js";

type Json<T> = { content: { "application/json": T } };
type MethodOf<Path> = { [M in keyof Path]-?: Path[M] extends { responses: unknown } ? M : never }[keyof Path];
type OptionalBody<Operation> = Operation extends { requestBody?: Json<infer T> } ? { body?: T } : { body?: never };
type Body<Operation> = Operation extends { requestBody: Json<infer T> } ? { body: T } : OptionalBody<Operation>;
type Input<Operation> = (Operation extends { parameters: infer T } ? T : never) & Body<Operation>;
type Output<Operation> = Operation extends { responses: { 200: Json<infer T> } } ? T : void;

/** Sends a request. Its method, path, parameters, body and response are typed from the OpenAPI document. */
export type Send = <Path extends keyof paths, Method extends MethodOf<paths[Path]>>(
  method: Method,
  path: Path,
  input: Input<paths[Path][Method]>,
) => Promise<Output<paths[Path][Method]>>;

interface AnyInput {
  path?: Record<string, string>;
  query?: Record<string, string | number | boolean | null | undefined>;
  header?: Record<string, string>;
  body?: unknown;
}

export interface Server {
  baseUrl: string;
  clock: ServerClock;
}

export function sender({ baseUrl, clock }: Server, accessToken: () => Promise<string>): Send {
  async function send(method: string, path: string, input: AnyInput): Promise<unknown> {
    const url = baseUrl.replace(/\/+$/, "") + fillPath(path, input.path) + queryOf(input.query);
    const authorization = `Bearer ${await accessToken()}`;
    const headers = { ...input.header, authorization, "content-type": "application/json" };
    const request = { method: method.toUpperCase(), headers, body: JSON.stringify(input.body) };
    return withTimeout("Daybell", async (signal) => {
      const sentAt = Date.now();
      const response = await fetch(url, { ...request, signal });
      clock.learn(response.headers.get("date"), sentAt);
      return read(response);
    });
  }
  return send as Send;
}

/** Also calls `onWrite` after a write that failed, since it may have reached the server. */
export function afterEachWrite(send: Send, onWrite: () => void): Send {
  return (method, path, input) => send(method, path, input).finally(() => method !== "get" && onWrite());
}

function fillPath(path: string, values: AnyInput["path"] = {}): string {
  return path.replace(/{(\w+)}/g, (_, name: string) => encodeURIComponent(checkInPath(name, values[name])));
}

/**
 * Refuses a value that is empty, has only dots or contains / ? # or %, because it could change the route: deleting the
 * reminder ".." would erase the user, and "pill?x" might delete "pill".
 */
export function checkInPath(name: string, given?: string | null): string {
  const value = given ?? "";
  if (/^\.*$|[/?#%]/.test(value)) throw new InvalidCallError(`${JSON.stringify(value)} is not a valid ${name}`);
  return value;
}

function queryOf(values: AnyInput["query"] = {}): string {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    value == null ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

async function read(response: Response): Promise<unknown> {
  if (response.ok) return response.status === 204 ? undefined : response.json();
  const problem: Partial<Problem> | null = await response.json().catch(() => null);
  const retryAfterSeconds = Number(response.headers.get("retry-after")) || undefined;
  throw new ApiError(response.status, problem ?? {}, retryAfterSeconds);
}
