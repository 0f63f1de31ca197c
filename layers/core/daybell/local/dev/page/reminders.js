// The user's reminders, each with its schedule in words and its next rings.

import { action, button } from "./actions.js";
import { call, path } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { editReminder, newReminder } from "./reminder-form.js";
import { badge, controls, titleOf, what } from "./rows.js";
import { counted, describe, durationOf } from "./schedules.js";
import { dayFrom, momentOf, placeOf } from "./time.js";

const NEXT_SHOWN = 3;
const IN_THE_PAST = "Its schedule lies wholly in the past, so it won't ring.";

export function drawReminders(user) {
  const keyOf = ({ label }) => `${user.userId}/${label}`;
  const rows = [...user.reminders, ...user.removedDefaults.map((label) => ({ label, removed: true }))];
  drawList(byId("reminders"), rows, keyOf, (each) => (each.removed ? drawRemoved : drawReminder)(each, user));
  const finished = user.reminders.filter((reminder) => isFinished(reminder, user)).length;
  setText(byId("finished-count"), `Show ${finished} finished`);
  byId("finished").hidden = !finished;
  byId("no-reminders").hidden = rows.length > 0;
  setText(byId("reminders-count"), String(user.reminders.length - finished || "None"));
  byId("add-reminder").onclick = action(() => newReminder(user));
}

/** One stays in view while its last dose is being followed up, and while it is off, so that it can be switched on. */
const isFinished = ({ label, isOver, wasSetTooLate, enabled }, { today }) =>
  isOver && !wasSetTooLate && enabled && !today.some((dose) => dose.label === label && (dose.followUpLocal || dose.escalatesLocal));

function drawReminder(reminder, user) {
  const { label, title, category, schedule, timezone, enabled, silencedBy, nextLocal } = reminder;
  const target = path`/v1/users/${user.userId}/reminders/${label}`;
  const rule = describe(schedule, user.nowLocal) + (timezone ? `, ${placeOf(timezone)} time` : "");
  const rings = nextLocal.slice(0, NEXT_SHOWN).map((wall) => momentOf(wall, user.nowLocal));
  const next = rings.length && `Next: ${rings.join(" · ")}`;
  const onchange = action((event) => call("PATCH", target, { enabled: event.target.checked }));
  const toggle = el("input", { type: "checkbox", role: "switch", checked: enabled, ariaLabel: `${label} on`, onchange });
  const isDefault = reminder.source === "default";
  const tags = [
    title && label,
    reminder.template && `template ${reminder.template}`,
    isDefault && "default",
    reminder.group && `group ${reminder.group}`,
    reminder.locked && "locked",
    user.categoryNames[category] ?? category,
    enabled && !next && silencedBy,
  ];
  const details = [doseOf(reminder), originOf(reminder), pauseOf(reminder, user.nowLocal), stepsOf(reminder)];
  return el(
    "li",
    { className: isFinished(reminder, user) ? "finished" : "" },
    what(title ?? label, tags, rule, ...details, reminder.wasSetTooLate ? IN_THE_PAST : next),
    controls(
      el("span", {}, statusOf(reminder, user)),
      el("label", { className: "switch" }, toggle),
      originOf(reminder) && resetButton(label, user),
      button("Edit", () => editReminder(reminder, user), label),
      button("Delete", () => call("DELETE", target), label),
    ),
  );
}

const drawRemoved = ({ label }, user) =>
  el(
    "li",
    {},
    what(titleOf(user, label), ["default"], "Removed by this user."),
    controls(resetButton(label, user)),
  );

const resetButton = (label, { userId }) =>
  button("Reset", () => call("POST", path`/v1/users/${userId}/reminders/${label}/reset`), label);

/** Says how it differs from the default with its label. Empty if it doesn't, or if there is none. */
function originOf({ source, overridden, hasDefault }) {
  if (source === "own") return hasDefault && "In place of the default.";
  return overridden.length > 0 && `Overridden: ${overridden.join(", ")}.`;
}

function statusOf(reminder, user) {
  const { enabled, isOver, next } = reminder;
  if (!enabled) return badge(["Off", "warn"]);
  if (reminder.schedule.asNeeded) return null;
  if (isOver && !reminder.wasSetTooLate) return isFinished(reminder, user) && badge(["Finished", "muted"]);
  return !next.length && badge(["Won't ring", "warn"]);
}

function pauseOf({ pause }, now) {
  const dayOf = (date) => dayFrom(date, now);
  const datesOf = ({ from, until }) => `${from ? `from ${dayOf(from)} ` : ""}until ${until ? dayOf(until) : "further notice"}`;
  const pauses = [pause ?? []].flat();
  return pauses.length > 0 && `Paused ${pauses.map(datesOf).join(", and ")}`;
}

/** Of a list, only the entry that matches an occurrence is its dose. Today's rows show that. */
const doseOf = ({ dose }) => dose && `Dose: ${Array.isArray(dose) ? (dose.length > 1 ? "varies" : dose[0].text) : dose}`;

export function stepsOf({ followUp, escalateAfterMinutes: after, backOff }) {
  const steps = [
    followUp && `Follows up ${counted(followUp.times, "time")}, ${durationOf(followUp.everyMinutes)} apart.`,
    after && `Escalates after ${durationOf(after)}.`,
    backOff && `Backs off to every ${backOff.everyDays} days after ${counted(backOff.afterDays, "ignored day")}.`,
  ];
  return steps.filter(Boolean).join(" ");
}
