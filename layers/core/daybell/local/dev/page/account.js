// The user's name, zone, tags and main switch, their erasure, and anything that stops their pushes.

import { action, button } from "./actions.js";
import { call, ifUserExists, path } from "./api.js";
import { openForm } from "./dialogs.js";
import { byId, drawList, el, setText } from "./dom.js";
import { controls, what } from "./rows.js";
import { dayFrom } from "./time.js";

export function drawAccount(user) {
  const patch = (fields) => call("PATCH", ifUserExists(path`/v1/users/${user.userId}`), fields);
  setText(byId("name"), user.userId);
  byId("enabled").checked = user.enabled;
  byId("enabled").onchange = action(({ target }) => patch({ enabled: target.checked }));
  byId("travel").onsubmit = savingField((timezone) => patch({ timezone }));
  drawTags(user, patch);
  byId("erase").onclick = () => askToErase(user);
  drawList(byId("warnings"), warningsOf(user), String, (warning) => el("li", {}, warning));
}

function drawTags({ userId, tags, nowLocal, now }, patch) {
  const drawTag = ([name, began]) =>
    el(
      "li",
      {},
      what(name, ["tag"], `Day 1 is ${dayFrom(began, nowLocal ?? now)}.`),
      controls(button("Remove", () => patch({ tags: { [name]: null } }), `the tag ${name}`)),
    );
  drawList(byId("tags"), Object.entries(tags ?? {}), ([name]) => `${userId}/${name}`, drawTag);
  byId("add-tag").onsubmit = savingField((name) => patch({ tags: { [name.trim()]: true } }));
}

/** For a form with one field. Once it is saved the field is emptied, unless something else has been typed meanwhile. */
function savingField(save) {
  return action(async ({ target: form }) => {
    const [field] = form.elements;
    const { value } = field;
    await save(value);
    if (field.value === value) form.reset();
  });
}

function askToErase({ userId }) {
  openForm(byId("erase-dialog"), `Erase ${userId}?`, {}, async () => {
    await call("DELETE", path`/v1/users/${userId}`);
    history.replaceState(null, "", "/");
  });
}

function warningsOf({ devices, notSending, notSendingBecause, unreadable }) {
  const retired = devices.filter((device) => !device.active);
  const silent = notSendingBecause.filter((_, index) => notSending[index] !== "no_reminders");
  return [
    ...silent.map((because) => `Nothing is being sent. ${because}`),
    ...retired.map((device) => `The token of “${device.deviceId}” is retired. ${device.because}`),
    ...unreadable.map((record) => `The stored data of ${record} can't be read.`),
  ];
}
