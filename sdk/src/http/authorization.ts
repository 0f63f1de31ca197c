// Says who is calling: with a signature for a deployment, and with the fixed token for `daybell dev`.
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Sha256 } from "@smithy/core/checksum";
import { SignatureV4 } from "@smithy/signature-v4";
import { DaybellError, InvalidCallError } from "../errors.js";
import type { DaybellOptions } from "../options.js";
import { isLoopback } from "./address.js";

/** Returns the headers that authorize a request. */
export type Authorize = (method: string, url: URL, body?: string) => Promise<Record<string, string>>;

/** On loopback it never looks for credentials, and over plain HTTP it doesn't use even those that it is given. */
export function authorizer(base: URL, { credentials, region }: DaybellOptions): Authorize {
  if (isLoopback(base) && (base.protocol === "http:" || !credentials)) {
    return async () => ({ authorization: "Bearer dev-admin" });
  }
  const signer = new SignatureV4({
    service: "execute-api",
    region: region || regionOf(base),
    credentials: credentials ?? defaultProvider(),
    sha256: Sha256,
    applyChecksum: false,
  });
  return async (method, { protocol, host, hostname, pathname: path, searchParams }, body) => {
    const query = Object.fromEntries(searchParams);
    const signed = await signer.sign({ method, protocol, hostname, path, query, headers: { host }, body }).catch(fail);
    const { host: _setByFetch, ...headers } = signed.headers;
    return headers;
  };
}

function regionOf({ hostname }: URL): string {
  const named = /\.execute-api\.([a-z0-9-]+)\./.exec(hostname)?.[1];
  const region = named || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
  if (!region) throw new InvalidCallError(`${hostname} doesn't name its AWS region: pass region, or set AWS_REGION`);
  return region;
}

function fail(cause: Error): never {
  throw new DaybellError(`there are no AWS credentials to sign the request with: ${cause.message}`, { cause });
}
