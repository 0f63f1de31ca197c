// The defaults and the broadcasts, which belong to no one user.

import { action, button } from "./actions.js";
import { call, listAll, path } from "./api.js";
import { openBroadcast } from "./broadcast-form.js";
import { byId, drawList, el } from "./dom.js";
import { openDefault } from "./reminder-form.js";
import { stepsOf } from "./reminders.js";
import { badge, controls, what } from "./rows.js";
import { describe } from "./schedules.js";
import { dateOf, dayFrom, inUtc, minuteOf } from "./time.js";

const CANCELLED = "Whoever hasn't had it yet won't get it.";

export async function readEveryone() {
  const [defaults, broadcasts, categoryNames] = await Promise.all([
    call("GET", "/v1/admin/defaults"),
    listAll("/v1/admin/broadcasts"),
    call("GET", "/dev/categories"),
  ]);
  return { defaults: defaults.items, broadcasts, categoryNames };
}

export function drawEveryone({ defaults, broadcasts, categoryNames }, clock) {
  const [labels, ids] = [defaults.map(({ label }) => label), broadcasts.map(({ id }) => id)];
  const context = { categoryNames, now: inUtc(clock.now), labels, ids };
  drawList(byId("defaults"), defaults, ({ label }) => label, (each) => drawDefault(each, context));
  drawList(byId("broadcasts"), broadcasts, ({ id }) => id, (each) => drawBroadcast(each, context));
  byId("add-default").onclick = action(() => openDefault(null, context));
  byId("add-broadcast").onclick = action(() => openBroadcast(null, context));
}

function drawDefault(stored, context) {
  const { label, title, schedule, from } = stored;
  const start = from >= dateOf(context.now) && `This schedule applies from ${dayFrom(from, context.now)}.`;
  const end = schedule.endDate < dateOf(context.now) && "Its last date has passed.";
  return el(
    "li",
    {},
    what(title ?? label, tagsOf(stored, label, context), describe(schedule, context.now), start, end, stepsOf(stored)),
    controls(
      button("Edit", () => openDefault(stored, context), label),
      button("Delete", () => call("DELETE", path`/v1/admin/defaults/${label}`), label),
    ),
  );
}

function drawBroadcast(broadcast, context) {
  const { id, title, body, cancelled } = broadcast;
  return el(
    "li",
    {},
    what(title ?? id, tagsOf(broadcast, id, context), body, timingOf(broadcast, context.now), cancelled && CANCELLED),
    controls(
      el("span", {}, cancelled && badge(["Cancelled", "muted"])),
      button("Edit", () => openBroadcast(id, context), id),
      !cancelled && button("Cancel", () => call("DELETE", path`/v1/admin/broadcasts/${id}`), id),
    ),
  );
}

const tagsOf = ({ title, template, category, tag }, name, { categoryNames }) => [
  title && name,
  template && `template ${template}`,
  categoryNames[category] ?? category,
  tag && `tag ${tag}`,
];

function timingOf({ at, localAt, day, time }, now) {
  if (day) return `On day ${day} of the tag, at ${time}`;
  return `On ${dayFrom(at ?? localAt, now)} at ${minuteOf(at ?? localAt)} ${at ? "UTC" : "in each user's zone"}`;
}
