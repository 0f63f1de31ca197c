// The user's reminders, each with its schedule in words and its next rings.

import { action, button } from "./actions.js";
import { call, path } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { badge, what } from "./rows.js";
import { counted, describe, durationOf } from "./schedules.js";
import { dayOf, momentOf, placeOf } from "./time.js";

export function drawReminders(user) {
  const keyOf = ({ label }) => `${user.userId}/${label}`;
  const rows = [...user.reminders, ...user.removedDefaults.map((label) => ({ label, removed: true }))];
  drawList(byId("reminders"), rows, keyOf, (each) => (each.removed ? drawRemoved : drawReminder)(each, user));
  const finished = user.reminders.filter((reminder) => isFinished(reminder, user)).length;
  setText(byId("finished-count"), `Show ${finished} finished`);
  byId("finished").hidden = !finished;
}

/** One stays in view while its last dose is being followed up, and while it is off, so that it can be switched on. */
const isFinished = ({ label, isOver, enabled }, { today }) =>
  isOver && enabled && !today.some((dose) => dose.label === label && (dose.followUpLocal || dose.escalatesLocal));

function drawReminder(reminder, user) {
  const { label, title, category, schedule, timezone, enabled, silencedBy, nextLocal } = reminder;
  const target = path`/v1/users/${user.userId}/reminders/${label}`;
  const rule = describe(schedule) + (timezone ? `, ${placeOf(timezone)} time` : "");
  const next = nextLocal.length && `Next: ${nextLocal.map((wall) => momentOf(wall, user.nowLocal)).join(" · ")}`;
  const onchange = action((event) => call("PATCH", target, { enabled: event.target.checked }));
  const toggle = el("input", { type: "checkbox", role: "switch", checked: enabled, ariaLabel: `${label} on`, onchange });
  const isDefault = reminder.source === "default";
  const tags = [
    title && label,
    isDefault && "default",
    reminder.group && `group ${reminder.group}`,
    reminder.locked && "locked",
    user.categoryNames[category] ?? category,
    enabled && !next && silencedBy,
  ];
  return el(
    "li",
    { className: isFinished(reminder, user) ? "finished" : "" },
    what(title ?? label, tags, rule, doseOf(reminder), originOf(reminder), pauseOf(reminder), stepsOf(reminder), next),
    el(
      "span",
      { className: "controls" },
      el("span", {}, statusOf(reminder, user)),
      el("label", { className: "switch" }, toggle),
      originOf(reminder) && resetButton(label, user),
      button("Delete", () => call("DELETE", target), label),
    ),
  );
}

const drawRemoved = ({ label }, user) =>
  el(
    "li",
    {},
    what(label, ["default"], "Removed by this user."),
    el("span", { className: "controls" }, resetButton(label, user)),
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
  if (isOver) return isFinished(reminder, user) && badge(["Finished", "muted"]);
  return !next.length && badge(["Won't ring", "warn"]);
}

function pauseOf({ pause }) {
  const datesOf = ({ from, until }) => `${from ? `from ${dayOf(from)} ` : ""}until ${until ? dayOf(until) : "further notice"}`;
  const pauses = [pause ?? []].flat();
  return pauses.length > 0 && `Paused ${pauses.map(datesOf).join(", and ")}`;
}

/** Of a list, only the entry that matches an occurrence is its dose. Today's rows show that. */
const doseOf = ({ dose }) => dose && `Dose: ${Array.isArray(dose) ? (dose.length > 1 ? "varies" : dose[0].text) : dose}`;

function stepsOf({ followUp, escalateAfterMinutes: after, backOff }) {
  const steps = [
    followUp && `Follows up ${counted(followUp.times, "time")}, ${durationOf(followUp.everyMinutes)} apart.`,
    after && `Escalates after ${durationOf(after)}.`,
    backOff && `Backs off to every ${backOff.everyDays} days after ${counted(backOff.afterDays, "ignored day")}.`,
  ];
  return steps.filter(Boolean).join(" ");
}
