// The form that sets a reminder.

import { action } from "./actions.js";
import { call, path, Refusal } from "./api.js";
import { byId, drawList, el } from "./dom.js";
import { REPEATS } from "./schedules.js";
import { dateOf, later } from "./time.js";

const SOON_SECONDS = 10;
const FOLLOW_UPS = 3;
const AS_JSON = "Other, as JSON";

const form = byId("add-reminder");
const fields = form.elements;
fields.repeat.append(...[...Object.keys(REPEATS), AS_JSON].map((name) => el("option", {}, name)));
fields.repeat.onchange = () => {
  const isJson = fields.repeat.value === AS_JSON;
  byId("schedule-json").hidden = !isJson;
  fields.time.disabled = isJson;
};

export function drawReminderForm({ userId, categoryNames }) {
  const drawOption = ([value, name]) => el("option", { value, defaultSelected: value === "hydration" }, name);
  drawList(fields.category, Object.entries(categoryNames), ([value]) => value, drawOption);
  form.onsubmit = action(() => addReminder(userId, chosenSchedule));
  byId("ring-soon").onclick = action(() => addReminder(userId, (now) => ({ at: later(now, SOON_SECONDS) })));
}

async function addReminder(userId, scheduleFrom) {
  // Read the user afresh, for the present second and for a label that a press just before this one has taken.
  const user = await call("GET", path`/dev/users/${userId}`);
  if (!user.nowLocal) throw new Refusal("This user has no time zone yet. Travel to one first.");
  const { title, body, category, followUp, escalate } = Object.fromEntries(new FormData(form));
  const reminder = {
    title,
    body: body || undefined,
    category,
    schedule: scheduleFrom(user.nowLocal),
    followUp: followUp ? { everyMinutes: Number(followUp), times: FOLLOW_UPS } : undefined,
    escalateAfterMinutes: escalate ? Number(escalate) : undefined,
  };
  await call("PUT", path`/v1/users/${userId}/reminders/${unusedLabel(user, title)}`, reminder, { "If-None-Match": "*" });
}

function chosenSchedule(now) {
  if (fields.repeat.value !== AS_JSON) return REPEATS[fields.repeat.value](`${dateOf(now)}T${fields.time.value}:00`);
  try {
    return JSON.parse(fields.schedule.value);
  } catch (error) {
    throw new Refusal(`The schedule isn't JSON: ${error.message}`);
  }
}

/**
 * Makes a label from the title that none of the user's reminders or recent messages has. If a label that already
 * rang today were reused, Daybell would treat the reminder as the same one moved to a new time, and not ring again.
 */
function unusedLabel({ reminders, messages, today }, title) {
  const stem = title.toLowerCase().match(/[a-z0-9]+/g)?.join("-").slice(0, 40) ?? "reminder";
  const used = new Set([...reminders, ...messages, ...today].flatMap(({ label, group }) => [label, group]));
  let label = stem;
  for (let number = 2; used.has(label); number++) label = `${stem}-${number}`;
  return label;
}
