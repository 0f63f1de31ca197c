// Shows why something was refused, calling each wrong field what its form calls it.

import { Refusal } from "./api.js";
import { byId } from "./dom.js";

const SHOWN_MS = 12_000;

const problem = byId("problem");
let hideTimer;

/** `control` is the form or the button that was used. In a dialog the problem stays until the next attempt. */
export function showProblem(error, control) {
  const dialog = document.querySelector("dialog[open]");
  if (dialog && control.isConnected && !dialog.contains(control)) {
    // It isn't this dialog's problem, and behind the dialog it would go unseen.
    dialog.addEventListener("close", () => showProblem(error, control), { once: true });
    return;
  }
  const causes = error instanceof Refusal ? error.causes : [{ pointer: "", detail: "Daybell didn't answer." }];
  const placed = causes.map((cause) => placeIn(control, cause));
  const footer = dialog?.querySelector("footer");
  clearTimeout(hideTimer);
  if (footer) footer.before(problem);
  else hideTimer = setTimeout(hideProblem, SHOWN_MS);
  problem.textContent = [...new Set(placed.map(({ text }) => text))].join("\n");
  const fields = placed.map(({ field }) => field).filter(Boolean);
  for (const field of fields) field.ariaInvalid = true;
  fields[0]?.focus();
  if (footer) problem.scrollIntoView({ block: "nearest" });
}

export function hideProblem() {
  clearTimeout(hideTimer);
  problem.textContent = "";
  if (problem.parentElement !== document.body) document.body.append(problem);
  for (const field of document.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
}

/** The path inside a field is named only if the field holds JSON, as in "Schedule as JSON, times, item 2". */
function placeIn(form, { pointer, detail }) {
  const steps = pointer.split("/").slice(1);
  const isNamed = (each) => steps.length && !each.disabled && [each.name, each.dataset.pointer].includes(steps[0]);
  const field = [...(form.elements ?? [])].find(isNamed);
  const inside = field && /^\s*[[{]/.test(field.value) ? steps.slice(1) : [];
  const place = (field ? [nameOf(field), ...inside] : steps).map(inWords).join(", ");
  const sentence = /[.?!]$/.test(detail) ? detail : `${detail}.`;
  return { field, text: place ? `${place}: ${sentence}` : sentence[0].toUpperCase() + sentence.slice(1) };
}

const nameOf = (field) => field.ariaLabel ?? field.labels[0].firstChild.textContent.trim();

const inWords = (step) => (/^\d+$/.test(step) ? `item ${Number(step) + 1}` : step);
