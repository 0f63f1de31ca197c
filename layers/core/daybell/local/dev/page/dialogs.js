// The dialogs that hold the page's forms. One closes once it is saved, so that a further Enter can't save it twice.

import { action } from "./actions.js";
import { el } from "./dom.js";
import { hideProblem } from "./problems.js";

/** Opens the dialog with these values in its fields. `save` gets the fields, and the button that was pressed. */
export function openForm(dialog, heading, values, save) {
  const form = dialog.querySelector("form");
  form.reset();
  for (const [name, value] of Object.entries(values)) {
    form.elements[name][typeof value === "boolean" ? "checked" : "value"] = value ?? "";
  }
  form.onchange?.();
  const submit = action(async ({ submitter }) => {
    await save(form.elements, submitter);
    if (form.onsubmit === submit) dialog.close(); // Otherwise it has been opened again meanwhile.
  });
  form.onsubmit = submit;
  openDialog(dialog, heading);
}

export function openDialog(dialog, heading) {
  hideProblem();
  dialog.querySelector("h2").textContent = heading;
  dialog.showModal();
}

/** Offers the categories, and `current` too if it has left daybell.toml. */
export function offerCategories(select, names, current) {
  const offered = Object.entries(current in names ? names : { ...names, [current]: current });
  select.replaceChildren(...offered.map(([value, name]) => el("option", { value }, name)));
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").onclick = () => dialog.close();
  dialog.onclose = hideProblem;
}
