import type { Problem } from "./types.js";

/** The base of every error that this package makes. */
export class DaybellError extends Error {
  override readonly name: string = "DaybellError";
}

/** A call or an option that is wrong in itself. Nothing was sent. */
export class InvalidCallError extends DaybellError {
  override readonly name = "InvalidCallError";
}

/** The value that `parseEvent` got isn't an event of Daybell's. */
export class InvalidEventError extends DaybellError {
  override readonly name = "InvalidEventError";
}

/** A request that failed after any retries. */
export abstract class RequestError extends DaybellError {
  constructor(
    message: string,
    /** For a write: whether Daybell may have stored it all the same, on this try or an earlier one. */
    public outcomeUnknown: boolean,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

/** No complete response came: the connection failed, or the time ran out. */
export class ConnectionError extends RequestError {
  override readonly name = "ConnectionError";
}

/** A response that isn't a success, from Daybell or from something in front of it, such as API Gateway. */
export class ApiError extends RequestError {
  override readonly name = "ApiError";
  readonly status: number;
  /** Daybell's RFC 9457 document. A response from API Gateway itself has none. */
  readonly problem?: Problem;
  /** The problem's causes, each with a `pointer` to the field, a `code` and a `detail`. */
  readonly errors: Problem["errors"];
  /** The code of the first cause, such as `not_found` or `stale`. */
  readonly code?: string;
  readonly retryAfterSeconds?: number;

  constructor(message: string, response: Pick<ApiError, "status" | "problem" | "retryAfterSeconds">) {
    const errors = response.problem?.errors ?? [];
    super(message, response.status < 300 || (response.status >= 500 && errors[0]?.code !== "corrupt"));
    this.status = response.status;
    this.problem = response.problem;
    this.errors = errors;
    this.code = errors[0]?.code;
    this.retryAfterSeconds = response.retryAfterSeconds;
  }
}
