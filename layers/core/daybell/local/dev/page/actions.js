// Runs what a button, a switch or a form asks for: once, and with any refusal shown.

import { el } from "./dom.js";
import { hideProblem, showProblem } from "./problems.js";

export const changes = new EventTarget();

async function attempt(write, control) {
  try {
    await write();
  } catch (error) {
    showProblem(error, control);
  }
  changes.dispatchEvent(new Event("change"));
}

/**
 * Returns an event handler that runs `write`, shows the error if it fails, and then refreshes the page. Until then
 * the control is marked as busy, because a poll may draw the write's result before its response has come.
 */
export const action = (write) => async (event) => {
  const { type, currentTarget: control } = event;
  if (type === "submit") event.preventDefault();
  const busy = type === "submit" ? [...control.elements].filter((each) => each.type === "submit") : [control];
  // Unlike `disabled`, this leaves the focus where it is.
  for (const each of busy) each.ariaDisabled = true;
  hideProblem();
  await attempt(() => write(event), control);
  for (const each of busy) each.ariaDisabled = null;
};

let earlierSteps = Promise.resolve();

/** The same for a step of the clock, where every press counts: each waits for the one before it. */
export const inTurn = (write) => ({ currentTarget: control }) => {
  hideProblem();
  earlierSteps = earlierSteps.then(() => attempt(write, control));
};

/** `about` tells a screen reader which of several rows the button belongs to. */
export const button = (text, write, about) =>
  el("button", { type: "button", ariaLabel: about ? `${text} ${about}` : null, onclick: action(write) }, text);

// The first click of a double-click has often been answered before the second lands, and Done has become Undo. The
// same goes for an Enter key that is held down. Only a step, of the clock or the calendar, is meant to be repeated.
function ignoreRepeat(event) {
  const isSecondClick = event.detail > 1 && event.target.closest("button:not(.step), .switch");
  const isHeldEnter = event.repeat && event.key === "Enter";
  const isBusy = event.type === "click" && event.target.closest("[aria-disabled]");
  if (!isSecondClick && !isHeldEnter && !isBusy) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, { capture: true });
