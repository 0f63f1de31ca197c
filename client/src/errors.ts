import type { Problem } from "./types.js";

const WORTH_REPEATING = [401, 408, 429];

/** A refusal. The gateway's own have no problem document, and so no `errors`. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly errors: Problem["errors"];

  constructor(
    readonly status: number,
    problem: Partial<Problem> = {},
  ) {
    super(problem.detail ?? `Daybell answered with status ${status}`);
    this.errors = problem.errors ?? [];
  }
}

/** A call that no repeat can make right. */
export class InvalidCallError extends Error {
  override readonly name = "InvalidCallError";
}

export function isFinal(error: unknown): boolean {
  if (error instanceof ApiError) return error.status < 500 && !WORTH_REPEATING.includes(error.status);
  return error instanceof InvalidCallError;
}
