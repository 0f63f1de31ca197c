// Calls to the server. The page makes its changes through the public API, as a backend would.

const TIMEOUT_MS = 30_000;

/** An error whose message is meant for the person at the page. `causes` are the `errors` of a problem document. */
export class Refusal extends Error {
  constructor(detail, status, causes = [{ pointer: "", detail }]) {
    super(detail);
    this.status = status;
    this.causes = causes;
  }
}

/** A refusal of the page's own, about the field that the API would call `pointer`. */
export const wrongField = (pointer, detail) => new Refusal(detail, 422, [{ pointer, detail }]);

/** A template tag that URL-encodes each value, so that it stays a single path segment. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export async function call(method, target, body, headers = {}) {
  const response = await fetch(target, {
    method,
    headers: { Authorization: "Bearer dev-admin", ...headers },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = JSON.parse((await response.text()) || "null");
  if (!response.ok) throw new Refusal(answer.detail, response.status, answer.errors);
  return answer;
}

/** For a write that would otherwise bring back a user who has been erased meanwhile. */
export const ifUserExists = (target) => `${target}?createUser=false`;

/** Returns the `items` of every page of a list. */
export async function listAll(target) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await call("GET", target + path`?cursor=${cursor}`);
    items.push(...page.items);
    cursor = page.cursor;
  }
  return items;
}

/** Gives an occurrence the answer "done" or "skipped". With null, it undoes the answer. */
export const answer = (userId, occurrence, state) => answerUnder(path`/v1/users/${userId}`, occurrence, state);

/** The same under any prefix that has the routes of answers, such as a patient's. */
export function answerUnder(prefix, { label, localDate, slot }, state, headers) {
  const route = path`/reminders/${label}/${state ?? "done"}/${localDate}/${slot}`;
  return call(state ? "PUT" : "DELETE", prefix + route, undefined, headers);
}
