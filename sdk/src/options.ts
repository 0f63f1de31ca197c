export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface DaybellOptions {
  /** A deployment's `https://` address, or that of `daybell dev`. */
  baseUrl: string;
  /** By default, the one in an execute-api address, or else `AWS_REGION` or `AWS_DEFAULT_REGION`. */
  region?: string;
  /** By default, AWS's usual chain. A function is called for each request, so it should cache. */
  credentials?: Credentials | (() => Promise<Credentials>);
  /** How often a failed request is repeated. 3 by default. */
  retries?: number;
  /** For each try. 35,000 by default, as API Gateway gives up after 30 seconds. */
  timeoutMs?: number;
  /** Replaces the global `fetch`, for a proxy or for tracing. */
  fetch?: typeof fetch;
}

export interface CallOptions {
  /** Ends the call, with its retries and waits. The call then throws the signal's reason. */
  signal?: AbortSignal;
}

export interface EditOptions extends CallOptions {
  /** The `etag` that you read. The call fails with status 412 if someone has changed the thing since. */
  etag?: string;
}
