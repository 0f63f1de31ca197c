// Runs what a button, a switch or a form asks for: once, and with any refusal shown.

import { el } from "./dom.js";
import { hideProblem, showProblem } from "./problems.js";

export const changes = new EventTarget();

const busy = new WeakSet();

/** Returns an event handler that runs `write`, shows the error if it fails, and then refreshes the page. */
export const action = (write) => async (event) => {
  if (event.type === "submit") event.preventDefault();
  const control = event.currentTarget;
  if (busy.has(control)) return;
  busy.add(control);
  hideProblem();
  try {
    await write(event);
  } catch (error) {
    showProblem(error, control);
  }
  busy.delete(control);
  changes.dispatchEvent(new Event("change"));
};

/** `about` tells a screen reader which of several rows the button belongs to. */
export const button = (text, write, about) =>
  el("button", { type: "button", ariaLabel: about ? `${text} ${about}` : null, onclick: action(write) }, text);

// The first click of a double-click has often been answered before the second lands, and Done has become Undo. The
// same goes for an Enter key that is held down. Only a step, of the clock or the calendar, is meant to be repeated.
function ignoreRepeat(event) {
  const isSecondClick = event.detail > 1 && event.target.closest("button:not(.step), .switch");
  const isHeldEnter = event.repeat && event.key === "Enter";
  if (!isSecondClick && !isHeldEnter) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, { capture: true });
