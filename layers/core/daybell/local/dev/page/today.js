// Today's occurrences, as an app's today screen would list them, and what follows if one stays unanswered.

import { button } from "./actions.js";
import { answer } from "./api.js";
import { byId, drawList, el } from "./dom.js";
import { badge, titleOf, what, when } from "./rows.js";
import { dateOf, dayOf, minuteOf, momentOf } from "./time.js";

const STATES = {
  upcoming: ["Upcoming", "calm"],
  unanswered: ["Unanswered", "warn"],
  done: ["Done", "good"],
  skipped: ["Skipped", "muted"],
  silenced: ["Silenced", "muted"],
};

export function drawToday(user) {
  const keyOf = ({ label, scheduledAt }) => `${user.userId}/${label}/${scheduledAt}`;
  drawList(byId("today"), user.today, keyOf, (occurrence) => drawOccurrence(occurrence, user));
  byId("no-occurrences").hidden = user.today.length > 0;
}

function drawOccurrence(occurrence, user) {
  const { label, state, reason, because, scheduledLocal } = occurrence;
  const answerWith = (text, newState) =>
    button(text, () => answer(user.userId, occurrence, newState), `${label} at ${minuteOf(scheduledLocal)}`);
  const isAnswered = state === "done" || state === "skipped";
  const buttons = isAnswered ? [answerWith("Undo", null)] : [answerWith("Done", "done"), answerWith("Skip", "skipped")];
  return el(
    "li",
    {},
    when(minuteOf(scheduledLocal), dateOf(scheduledLocal) < dateOf(user.nowLocal ?? user.now) && dayOf(scheduledLocal)),
    what(occurrence.title ?? titleOf(user, label), [occurrence.extra && "extra", reason], occurrence.dose, because, progressOf(occurrence, user)),
    el("span", { className: "controls" }, badge(STATES[state]), ...buttons),
  );
}

function progressOf({ answeredLocal, followUpLocal, escalatesLocal, escalatedLocal }, { nowLocal }) {
  const steps = {
    Escalated: escalatedLocal,
    Answered: answeredLocal,
    "Follows up": followUpLocal,
    Escalates: escalatesLocal,
  };
  return Object.entries(steps)
    .filter(([, wall]) => wall)
    .map(([step, wall]) => `${step} at ${momentOf(wall, nowLocal)}.`)
    .join(" ");
}
