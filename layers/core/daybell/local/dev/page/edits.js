// Turns a form into a request that leaves alone all that the form doesn't show, and all that wasn't touched.

import { wrongField } from "./api.js";

const isObject = (value) => value?.constructor === Object;

export function isSame(one, other) {
  if (!isObject(one) || !isObject(other)) return JSON.stringify(one) === JSON.stringify(other);
  return Object.keys({ ...one, ...other }).every((name) => isSame(one[name], other[name]));
}

/** Compares two readings of a form. A title that was typed takes the place of a template. */
export function changedFields(before, after, stored) {
  const changed = Object.fromEntries(Object.entries(after).filter(([name, value]) => !isSame(before[name], value)));
  if (stored.template && changed.body && !changed.title) {
    throw wrongField("/title", `give a title too, as your text takes the place of the template ${stored.template}`);
  }
  return stored.template && changed.title ? { ...changed, template: null } : changed;
}

/** Returns the JSON Merge Patch that turns `before` into `after`. */
export function mergePatch(before, after) {
  if (!isObject(before) || !isObject(after)) return after;
  const names = Object.keys({ ...before, ...after });
  return Object.fromEntries(names.map((name) => [name, mergePatch(before[name], after[name] ?? null)]));
}

/** Makes a name from the title that isn't among the `used`. */
export function unusedName(title, used) {
  const stem = title?.toLowerCase().match(/[a-z0-9]+/g)?.join("-").slice(0, 40) ?? "untitled";
  let name = stem;
  for (let number = 2; used.includes(name); number++) name = `${stem}-${number}`;
  return name;
}
