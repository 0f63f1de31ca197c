// Today's occurrences, as an app's today screen would list them, and what follows if one stays unanswered.

import { button } from "./actions.js";
import { answer } from "./api.js";
import { byId, drawList, el } from "./dom.js";
import { badge, controls, titleOf, what, when } from "./rows.js";
import { dateOf, dayOf, minuteOf, momentOf } from "./time.js";

export const STATES = {
  upcoming: ["Upcoming", "calm"],
  unanswered: ["Unanswered", "warn"],
  done: ["Done", "good"],
  skipped: ["Skipped", "muted"],
  silenced: ["Silenced", "muted"],
};

export const keyOf = ({ label, scheduledAt }) => `${label}/${scheduledAt}`;

export function drawToday(user) {
  const pushOf = (each) => (each.group ? [each.group, each.category, each.slot, each.scheduledAt].join("/") : keyOf(each));
  const pushes = [...Map.groupBy(user.today, pushOf)];
  const rows = pushes.flatMap(([key, members]) =>
    members.length > 1 ? groupRows(key, members, user) : [[keyOf(members[0]), drawSingle(members[0], user)]],
  );
  drawList(byId("today"), rows, ([key]) => `${user.userId}/${key}`, ([, row]) => row);
  byId("no-occurrences").hidden = rows.length > 0;
}

function drawSingle(occurrence, user) {
  const { dose, because } = occurrence;
  const lines = [dose, because, progressOf(occurrence, user)];
  return el("li", {}, timeOf(occurrence, user), what(nameOf(occurrence, user), tagsOf(occurrence), ...lines), stateOf(occurrence, user));
}

/** Returns a heading and a row for each member, with their keys. What all of them would say, the heading says once. */
function groupRows(key, members, user) {
  const notes = members.map((each) => [each.because, progressOf(each, user)].filter(Boolean).join(" "));
  const isShared = new Set(notes).size === 1;
  const group = { ...members[0], label: members[0].group };
  const isOpen = members.some(({ state }) => state === "upcoming" || state === "unanswered");
  const allDone = isOpen && button("All done", () => answer(user.userId, group, "done"), aboutOf(group));
  const heading = what(group.label, [`group of ${members.length}`], isShared && notes[0]);
  const drawMember = (each, note) => {
    const title = [nameOf(each, user), each.dose].filter(Boolean).join(" · ");
    return el("li", { className: "member" }, what(title, tagsOf(each), !isShared && note), stateOf(each, user));
  };
  return [
    [key, el("li", { className: "group" }, timeOf(group, user), heading, controls(allDone))],
    ...members.map((each, index) => [keyOf(each), drawMember(each, notes[index])]),
  ];
}

const nameOf = ({ title, label }, user) => title ?? titleOf(user, label);

const tagsOf = ({ extra }) => [extra && "extra"];

const aboutOf = ({ label, scheduledLocal }) => `${label} at ${minuteOf(scheduledLocal)}`;

const timeOf = ({ scheduledLocal }, { nowLocal, now }) =>
  when(minuteOf(scheduledLocal), dateOf(scheduledLocal) < dateOf(nowLocal ?? now) && dayOf(scheduledLocal));

const stateOf = (occurrence, { userId }) =>
  controls(badge(STATES[occurrence.state]), ...answerButtons(occurrence, (each, state) => answer(userId, each, state)));

/** `give` gets the occurrence and its answer, which is null for an undo. */
export function answerButtons(occurrence, give) {
  const answerWith = (text, state) => button(text, () => give(occurrence, state), aboutOf(occurrence));
  const isAnswered = occurrence.state === "done" || occurrence.state === "skipped";
  return isAnswered ? [answerWith("Undo", null)] : [answerWith("Done", "done"), answerWith("Skip", "skipped")];
}

function progressOf({ answeredLocal, answeredBy, followUpLocal, escalatesLocal, escalatedLocal }, { nowLocal }) {
  const steps = {
    Escalated: escalatedLocal,
    [answeredBy ? `Answered by ${answeredBy}` : "Answered"]: answeredLocal,
    "Follows up": followUpLocal,
    Escalates: escalatesLocal,
  };
  return Object.entries(steps)
    .filter(([, wall]) => wall)
    .sort(([, one], [, other]) => one.localeCompare(other))
    .map(([step, wall]) => `${step} at ${momentOf(wall, nowLocal)}.`)
    .join(" ");
}
