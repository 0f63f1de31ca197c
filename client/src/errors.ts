import type { Problem, Target } from "./types.js";

const RETRYABLE_STATUSES = [401, 408, 429];
const WRITE_LIMITS = ["too_many_writes", "too_many_device_writes"];

/** An error response. One that comes from API Gateway itself has no problem document, so `errors` is empty. */
export class ApiError extends Error {
  override readonly name: string = "ApiError";
  readonly errors: Problem["errors"];
  /** If a report of armed alarms is refused as old: the number of the one that the server has. */
  declare readonly sequence?: number;

  constructor(
    readonly status: number,
    problem: Partial<Problem> = {},
    /** From the `Retry-After` header, if the response has one. */
    readonly retryAfterSeconds?: number,
  ) {
    super(problem.detail ?? `Daybell answered with status ${status}`);
    this.errors = problem.errors ?? [];
    if (typeof problem.sequence === "number") this.sequence = problem.sequence;
  }
}

/** The API refused a caregiver's answer or undo, so it is dropped. It has status 404 if the link is gone. */
export class PatientAnswerError extends ApiError {
  override readonly name = "PatientAnswerError";

  constructor(
    { status, message, errors }: ApiError,
    readonly patientId: string,
    readonly target: Target,
  ) {
    super(status, { detail: `an answer for a patient is dropped: ${message}`, errors });
  }
}

/** A call that is wrong in itself, so retrying it can't help. */
export class InvalidCallError extends Error {
  override readonly name = "InvalidCallError";
}

/** An action that the server refuses now and may take later. It waits without holding up later ones. */
export class NotYetError extends Error {
  override readonly name = "NotYetError";
}

export function isFinal(error: unknown): boolean {
  if (!(error instanceof ApiError)) return error instanceof InvalidCallError;
  return isLastingLimit(error) || (error.status < 500 && !RETRYABLE_STATUSES.includes(error.status));
}

/** Whether the user has made too many writes. That passes within a minute. */
export function isWriteLimit(error: unknown): error is ApiError {
  return error instanceof ApiError && error.errors.some(({ code }) => WRITE_LIMITS.includes(code));
}

/** Whether the server has refused a registration from the background, as it would bring back a device or a user. */
export function isLoggedOut(error: unknown): error is ApiError {
  return error instanceof ApiError && error.errors.some(({ code }) => code === "not_logged_in");
}

/** Whether the server can't read a stored record. That lasts until an operator repairs it. */
export function isDamage(error: unknown): error is ApiError {
  return error instanceof ApiError && error.errors.some(({ code }) => code === "corrupt");
}

/**
 * Tells a limit that can last a day from the limit on writes and from API Gateway's throttling, which soon pass. A
 * snooze that waited for it would hold up every Done and logout behind it.
 */
function isLastingLimit(error: ApiError): boolean {
  return error.status === 429 && error.errors.length > 0 && !isWriteLimit(error);
}
