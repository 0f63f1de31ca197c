// The form that adds or edits a broadcast.

import { call, path } from "./api.js";
import { offerCategories, openForm } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import { changedFields, unusedName } from "./edits.js";
import { later } from "./time.js";

const AHEAD_SECONDS = 600;
const OUTCOMES = { pending: "planned", sending: "being sent", success: "sent", failed: "failed", is_missed: "not sent" };

const dialog = byId("broadcast-dialog");
const form = dialog.querySelector("form");
const fields = form.elements;
form.onchange = () => {
  for (const name of ["at", "localAt", "day"]) fields[name].disabled = fields.timing.value !== name;
  fields.time.disabled = fields.day.disabled;
  fields.tag.required = !fields.day.disabled;
  fields.tag.placeholder = fields.tag.required ? "Such as trial" : "Everyone";
};

/** Without `id`, it adds one whose id isn't among `ids`. `now` is in UTC. */
export async function openBroadcast(id, { categoryNames, now, ids }) {
  const soon = later(now, AHEAD_SECONDS);
  const stored = id ? await call("GET", path`/v1/admin/broadcasts/${id}`) : { category: "reminder" };
  offerCategories(fields.category, categoryNames, stored.category);
  fields.title.required = !stored.template;
  setText(byId("broadcast-counts"), countsOf(stored));
  openForm(dialog, id ? `Edit the broadcast ${id}` : "Add a broadcast", valuesOf(stored, soon), () => {
    const body = id ? { ...stored, ...changedFields(before, read(), stored) } : read();
    return call("PUT", path`/v1/admin/broadcasts/${id ?? unusedName(body.title, ids)}`, body);
  });
  const before = read();
}

function countsOf({ messages = {}, cancelled }) {
  const outcomes = cancelled ? { ...OUTCOMES, pending: "cancelled" } : OUTCOMES;
  const counts = Object.entries(messages).filter(([, count]) => count);
  return counts.length ? `Its pushes: ${counts.map(([status, count]) => `${count} ${outcomes[status]}`).join(", ")}.` : "";
}

const valuesOf = ({ title, body, category, tag, at, localAt, day, time }, soon) => ({
  ...{ title, body, category, tag },
  timing: day ? "day" : localAt ? "localAt" : "at",
  at: (at ?? soon).slice(0, 16),
  localAt: (localAt ?? soon).slice(0, 16),
  day: day ?? 1,
  time: time ?? "09:00",
});

function read() {
  const text = (name) => (!fields[name].disabled && fields[name].value) || null;
  return {
    ...Object.fromEntries(["title", "body", "category", "tag", "localAt", "time"].map((name) => [name, text(name)])),
    at: text("at") && `${text("at")}Z`,
    day: text("day") && Number(text("day")),
  };
}
