// Reads a response, whether Daybell wrote it or something in front of Daybell did.
import { ApiError } from "../errors.js";
import type { Problem } from "../types.js";

/** Returns the JSON of a success, and throws anything else. */
export function readResponse(route: string, { status, ok, headers }: Response, text: string): unknown {
  if (status === 204) return undefined;
  const body = objectIn(text);
  if (ok && body) return body;
  const problem = isProblem(body) ? body : undefined;
  const message = `${route} got ${status}: ${problem?.detail ?? describeForeign(status, body?.message)}`;
  throw new ApiError(message, { status, problem, retryAfterSeconds: retryAfterSeconds(headers) });
}

function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return (typeof value === "object" && value) || undefined;
  } catch {
    return undefined;
  }
}

function isProblem(body?: Record<string, unknown>): body is Problem {
  return typeof body?.detail === "string" && Array.isArray(body.errors);
}

function describeForeign(status: number, message: unknown): string {
  // After a wrong signature, further lines quote the request with its session token.
  const said = typeof message === "string" ? message.split("\n")[0] : "the response isn't Daybell's";
  if (status === 403) return `${said}. Check the credentials, their IAM policy and the region.`;
  if (status >= 300 && status < 400) return "a redirect, which isn't followed. Check baseUrl.";
  return status < 300 || status === 404 ? `${said}. Check baseUrl.` : `${said}`;
}

/** The header has seconds or a date. A date counts from the response's own, as the two clocks may differ. */
function retryAfterSeconds(headers: Headers): number | undefined {
  const value = headers.get("retry-after") ?? "";
  if (/^\d+$/.test(value)) return Number(value);
  const until = value.endsWith("GMT") ? Date.parse(value) : NaN;
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  return Number.isNaN(until) ? undefined : Math.max(0, Math.ceil((until - now) / 1000));
}
