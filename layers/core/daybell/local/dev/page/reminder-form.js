// The form that adds or edits a user's reminder, or a default.

import { call, path, Refusal, wrongField } from "./api.js";
import { offerCategories, openForm } from "./dialogs.js";
import { byId, el } from "./dom.js";
import { changedFields, isSame, mergePatch, unusedName } from "./edits.js";
import { REPEATS } from "./schedules.js";
import { dateOf, inUtc, later } from "./time.js";

const SOON_SECONDS = 10;
const FOLLOW_UPS = 3;
const AS_JSON = "Other, as JSON";
const STALE = "This reminder was changed or deleted after you opened it. Press Cancel, and open it again.";
const BLANK = { category: "reminder", schedule: { times: ["08:00"] } };

const dialog = byId("reminder-dialog");
const form = dialog.querySelector("form");
const fields = form.elements;
fields.repeat.append(...[...Object.keys(REPEATS), AS_JSON].map((name) => el("option", {}, name)));

export function newReminder({ userId, categoryNames, nowLocal: now }) {
  if (!now) throw new Refusal("This user has no time zone yet. Travel to one first, under Account.");
  open("Add a reminder", BLANK, { categoryNames, now, offersSoon: true }, async (changed, isSoon) => {
    // Read the user afresh, for the present second and for the labels that are taken.
    const user = await call("GET", path`/dev/users/${userId}`);
    const reminder = { ...BLANK, ...changed, ...(isSoon && { schedule: { at: later(user.nowLocal, SOON_SECONDS) } }) };
    const label = unusedName(reminder.title, [reminder.group, ...usedLabels(user)]);
    showIfSilent(await call("PUT", path`/v1/users/${userId}/reminders/${label}`, reminder, { "If-None-Match": "*" }));
  });
}

export function editReminder(reminder, { userId, categoryNames, nowLocal, now }) {
  const { label, schedule, etag } = reminder;
  open(`Edit ${label}`, reminder, { categoryNames, now: nowLocal ?? inUtc(now) }, async (changed) => {
    const patch = changed.schedule ? { ...changed, schedule: mergePatch(schedule, changed.schedule) } : changed;
    try {
      showIfSilent(await call("PATCH", path`/v1/users/${userId}/reminders/${label}`, patch, { "If-Match": etag }));
    } catch (error) {
      throw error.status === 412 ? new Refusal(STALE) : error;
    }
  });
}

/** Without `stored`, it adds one whose label isn't among `labels`. */
export function openDefault(stored, { categoryNames, now, labels }) {
  const heading = stored ? `Edit the default ${stored.label}` : "Add a default";
  open(heading, stored ?? BLANK, { categoryNames, now, isDefault: true }, (changed) => {
    // Without `from`, a new schedule starts on the first date that it can, and an unchanged one keeps its date.
    const body = { ...(stored ?? BLANK), ...changed, from: null };
    // A default's interval is the same for everyone, so it needs an offset. The page of defaults is in UTC.
    if (fields.schedule.disabled && changed.schedule?.startAt) body.schedule = { ...body.schedule, startAt: `${body.schedule.startAt}Z` };
    return call("PUT", path`/v1/admin/defaults/${stored?.label ?? unusedName(body.title, labels)}`, body);
  });
}

/** `save` gets the fields that were changed, and whether it is to ring at once. */
function open(heading, stored, { categoryNames, now, isDefault = false, offersSoon = false }, save) {
  const firstDate = stored.schedule.startDate ?? dateOf(now);
  offerCategories(fields.category, categoryNames, stored.category);
  fields.title.required = !stored.template;
  fields.title.placeholder = stored.template ? `From the template ${stored.template}` : "Drink some water";
  fields.dose.disabled = fields.group.disabled = isDefault;
  fields.tag.disabled = !isDefault;
  byId("ring-soon").hidden = !offersSoon;
  const values = valuesOf(stored, firstDate);
  let isOwnJson = values.repeat === AS_JSON;
  fields.schedule.oninput = () => (isOwnJson = true);
  form.onchange = () => followRepeat(firstDate, isOwnJson);
  openForm(dialog, heading, values, (_, submitter) =>
    save(changedFields(before, read(stored, firstDate), stored), submitter === byId("ring-soon")),
  );
  const before = read(stored, firstDate);
}

/** Shows either the time or the JSON. The JSON follows what is chosen, unless someone wrote it. */
function followRepeat(firstDate, isOwnJson) {
  const repeat = REPEATS[fields.repeat.value];
  fields.time.disabled = !repeat;
  fields.schedule.disabled = Boolean(repeat);
  if (!repeat || isOwnJson || !fields.time.value) return;
  fields.schedule.value = JSON.stringify(repeat(`${firstDate}T${fields.time.value}:00`));
}

function valuesOf({ title, body, category, schedule, dose, group, followUp, escalateAfterMinutes, tag }, firstDate) {
  const time = schedule.times?.[0] ?? schedule.from ?? BLANK.schedule.times[0];
  const isIt = (name) => isSame(REPEATS[name](`${firstDate}T${time}:00`), schedule);
  return {
    ...{ title, body, category, group, escalateAfterMinutes, tag, time },
    repeat: Object.keys(REPEATS).find(isIt) ?? AS_JSON,
    schedule: JSON.stringify(schedule),
    dose: Array.isArray(dose) ? JSON.stringify(dose) : dose,
    followUp: followUp?.everyMinutes,
  };
}

function read(stored, firstDate) {
  const text = (name) => fields[name].value || null;
  const number = (name) => text(name) && Number(text(name));
  const repeat = REPEATS[text("repeat")];
  return {
    ...Object.fromEntries(["title", "body", "category", "group", "tag"].map((name) => [name, text(name)])),
    schedule: repeat ? repeat(`${firstDate}T${text("time")}:00`) : jsonIn(fields.schedule),
    dose: /^\s*\[\s*\{/.test(fields.dose.value) ? jsonIn(fields.dose) : text("dose"),
    followUp: text("followUp") && { times: FOLLOW_UPS, ...stored.followUp, everyMinutes: number("followUp") },
    escalateAfterMinutes: number("escalateAfterMinutes"),
  };
}

function jsonIn({ name, value }) {
  try {
    return JSON.parse(value);
  } catch {
    throw wrongField(`/${name}`, "this isn't JSON. Check its brackets and commas, and put names and text in double quotes");
  }
}

/** If a label that rang today were reused, Daybell would take the reminder for the same one moved, and not ring again. */
const usedLabels = ({ reminders, removedDefaults, messages, today }) => [
  ...removedDefaults,
  ...[...reminders, ...messages, ...today].flatMap(({ label, group }) => [label, group]),
];

/** A reminder that won't ring says why in its row, so the list is unfolded. */
function showIfSilent({ next }) {
  if (!next.length) byId("reminders-fold").open = true;
}
