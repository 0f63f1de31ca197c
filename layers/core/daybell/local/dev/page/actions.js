// Runs what a button, a switch or a form asks for: once, and with any refusal shown.

import { el } from "./dom.js";
import { hideProblem, showProblem } from "./problems.js";

export const changes = new EventTarget();

/** Runs `write`, shows the error if it fails, and refreshes the page. Returns whether it succeeded. */
async function attempt(write, control) {
  try {
    await write();
    return true;
  } catch (error) {
    showProblem(error, control);
    return false;
  } finally {
    changes.dispatchEvent(new Event("change"));
  }
}

/**
 * Returns an event handler that attempts `write`. A poll may draw the result before the response has come, so the
 * control is marked as busy until then. The mark is `aria-disabled`, because `disabled` would take the focus away.
 */
export const action = (write) => async (event) => {
  const { type, currentTarget: control } = event;
  if (type === "submit") event.preventDefault();
  const busy = type === "submit" ? [...control.elements].filter((each) => each.type === "submit") : [control];
  for (const each of busy) each.ariaDisabled = true;
  hideProblem();
  await attempt(() => write(event), control);
  for (const each of busy) each.ariaDisabled = null;
};

const steps = [];

/** Returns a handler for a step of the clock. Each press waits for those before it, and is dropped if one fails. */
export const inTurn = (write) => async ({ currentTarget: control }) => {
  steps.push(() => attempt(write, control));
  if (steps.length > 1) return;
  hideProblem();
  control.parentElement.ariaBusy = true;
  while (steps.length && (await steps[0]())) steps.shift();
  steps.length = 0;
  control.parentElement.ariaBusy = null;
};

/** `about` tells a screen reader which of several rows the button belongs to. */
export const button = (text, write, about) =>
  el("button", { type: "button", ariaLabel: about ? `${text} ${about}` : null, onclick: action(write) }, text);

// The first click of a double-click has often been answered before the second lands, and Done has become Undo. The
// same goes for an Enter key that is held down. Only a step, of the clock or the calendar, is meant to be repeated.
// A busy control takes no click at all. That also stops Enter in a field, which clicks the form's submit button.
function ignoreRepeat(event) {
  const isSecondClick = event.detail > 1 && event.target.closest("button:not(.step), .switch");
  const isHeldEnter = event.repeat && event.key === "Enter";
  const isBusy = event.type === "click" && event.target.closest("[aria-disabled]");
  if (!isSecondClick && !isHeldEnter && !isBusy) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, { capture: true });
