// Calls to the server. The page makes its changes through the public API, as a backend would.

import { byId } from "./dom.js";

export const changes = new EventTarget();

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.status = problem.status;
  }
}

/** A template tag that URL-encodes each value, so that it stays a single path segment. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export async function call(method, target, body, headers = {}) {
  const response = await fetch(target, {
    method,
    headers: { Authorization: "Bearer dev-admin", ...headers },
    body: body && JSON.stringify(body),
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

let hideProblemTimer;

/** Returns an event handler that runs `write`, shows the error if it fails, and then refreshes the page. */
export const action = (write) => async (event) => {
  if (event.type === "submit") event.preventDefault();
  clearTimeout(hideProblemTimer);
  byId("problem").textContent = "";
  try {
    await write(event);
  } catch (error) {
    byId("problem").textContent = error instanceof Refusal ? error.message : "daybell dev doesn’t answer.";
    hideProblemTimer = setTimeout(() => (byId("problem").textContent = ""), 12_000);
  }
  changes.dispatchEvent(new Event("change"));
};
