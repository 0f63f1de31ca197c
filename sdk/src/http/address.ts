// Makes the URL of a request, and refuses what could send it to the wrong place.
import { inspect } from "node:util";
import { escapeUri } from "@smithy/core/protocols";
import { InvalidCallError } from "../errors.js";

export type Values = Record<string, unknown>;

export const isLoopback = ({ hostname }: URL) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** The errors don't quote the address, as it might hold a password. */
export function parseBaseUrl(given: string): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !(url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url)))) {
    throw new InvalidCallError("baseUrl must be an https:// address, or on loopback such as http://127.0.0.1:8787");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new InvalidCallError("baseUrl can't have a user name, a password, a query or a fragment");
  }
  return url;
}

export function urlOf(base: URL, template: string, path: Values = {}, query: Values = {}): URL {
  const filled = template.replace(/{(\w+)}/g, (_, name: string) => escapeUri(checkInPath(name, path[name])));
  const url = new URL(base.origin + base.pathname.replace(/\/+$/, "") + filled);
  url.search = Object.entries(query)
    .filter(([, value]) => value != null)
    .map(([name, value]) => `${escapeUri(name)}=${escapeUri(String(value))}`)
    .join("&");
  return url;
}

/**
 * Refuses an id that could change the route, even when it is encoded: deleting the reminder ".." would erase the user,
 * and API Gateway may cut a path at a decoded "?".
 */
function checkInPath(name: string, value: unknown): string {
  if (typeof value !== "string") throw new InvalidCallError(`${name} must be a string, and is ${inspect(value)}`);
  if (/^\.*$|[/?#%\p{Control}\p{Surrogate}]/u.test(value)) {
    const rule = "it can't be empty or only dots, or hold / ? # % or an unprintable character";
    throw new InvalidCallError(`${JSON.stringify(value)} is not a valid ${name}: ${rule}`);
  }
  return value;
}
