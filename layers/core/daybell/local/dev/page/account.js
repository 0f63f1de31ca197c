// The user's preferences and reminders.

import { action, call, path } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { dayOf, minuteOf, placeOf, secondOf, wallNow } from "./time.js";

const SOON_SECONDS = 10;
const form = byId("add-reminder");

export function drawAccount(user) {
  const patch = (fields) => call("PATCH", path`/v1/users/${user.userId}`, fields);
  setText(byId("name"), user.userId);
  byId("enabled").checked = user.enabled;
  byId("enabled").onchange = action(({ target }) => patch({ enabled: target.checked }));
  byId("travel").onsubmit = action(async ({ target }) => {
    await patch({ timezone: target.elements.timezone.value });
    target.reset();
  });
  drawList(byId("warnings"), warningsOf(user), (warning) => el("li", {}, warning));
  drawReminders(user);
}

function warningsOf({ devices, notSending, notSendingBecause }) {
  const retired = devices.filter((device) => !device.active);
  const silent = notSendingBecause.filter((_, index) => notSending[index] !== "no_reminders");
  return [
    ...silent.map((because) => `Nothing is being sent. ${because}`),
    ...retired.map((device) => `The token of “${device.deviceId}” is retired. ${device.because}`),
  ];
}

function drawReminders(user) {
  drawList(form.elements.category, Object.entries(user.categoryNames), ([value, name]) =>
    el("option", { value, selected: value === "hydration" }, name),
  );
  form.onsubmit = action(({ submitter }) => addReminder(user, submitter.value));
  const reminders = user.reminders.map((reminder) => ({ ...reminder, userId: user.userId }));
  const coming = reminders.filter(({ next }) => next.length).sort((a, b) => a.next[0].localeCompare(b.next[0]));
  const finished = reminders.filter(({ next }) => !next.length);
  drawList(byId("reminders"), coming, drawReminder);
  drawList(byId("finished-reminders"), finished, drawReminder);
  setText(byId("finished-count"), `${finished.length} with nothing to ring`);
  byId("finished").hidden = !finished.length;
}

function addReminder(user, when) {
  const { title, body, category, time } = Object.fromEntries(new FormData(form));
  const schedule = when === "soon" ? { at: wallNow(user, SOON_SECONDS) } : { times: [time] };
  const target = path`/v1/users/${user.userId}/reminders/${unusedLabel(user, title)}`;
  return call("PUT", target, { title, body: body || undefined, category, schedule }, { "If-None-Match": "*" });
}

/**
 * Makes a label from the title that none of the user's reminders or recent messages has. If a label that already
 * rang today were reused, Daybell would treat the reminder as the same one moved to a new time, and not ring again.
 */
function unusedLabel({ reminders, messages }, title) {
  const stem = title.toLowerCase().match(/[a-z0-9]+/g)?.join("-").slice(0, 40) ?? "reminder";
  const used = new Set([...reminders, ...messages].map(({ label }) => label));
  let label = stem;
  for (let number = 2; used.has(label); number++) label = `${stem}-${number}`;
  return label;
}

function drawReminder(reminder) {
  const { userId, label, title, template, schedule, timezone, nextLocal: [next] } = reminder;
  const rule = ruleOf(schedule) + (timezone ? `, ${placeOf(timezone)} time` : "");
  const remove = action(() => call("DELETE", path`/v1/users/${userId}/reminders/${label}`));
  return el(
    "li",
    {},
    el("span", { className: "grow" }, el("b", { dir: "auto" }, title ?? template), el("small", {}, rule)),
    next && el("span", { className: "hint" }, `Next: ${dayOf(next)}, ${minuteOf(next)}`),
    el("button", { className: "quiet", ariaLabel: `Delete ${label}`, onclick: remove }, "Delete"),
  );
}

function ruleOf({ at, times, everyMinutes, from, to, weekdays, monthDays, everyDays }) {
  if (at) return `Once, at ${secondOf(at)}`;
  const days =
    (weekdays && `On ${weekdays.join(", ")}`) ??
    (monthDays && `On day ${monthDays.join(", ")} of the month`) ??
    (everyDays ? `Every ${everyDays} days` : "Every day");
  return times ? `${days} at ${times.join(", ")}` : `${days}, every ${everyMinutes} minutes from ${from} to ${to}`;
}
