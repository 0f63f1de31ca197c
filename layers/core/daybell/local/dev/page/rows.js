// The parts that the rows of the page's lists have in common.

import { el } from "./dom.js";

export const when = (time, detail) => el("time", {}, el("b", {}, time), detail && el("small", {}, detail));

/** A title, with short `tags` beside it and `lines` of explanation below. Empty ones are left out. */
export const what = (title, tags, ...lines) =>
  el(
    "span",
    { className: "grow" },
    el("span", { className: "heading" }, el("b", { dir: "auto" }, title), ...tags.filter(Boolean).map(drawTag)),
    ...lines.filter(Boolean).map((line) => el("small", {}, line)),
  );

const drawTag = (tag) => el("code", {}, tag);

export const badge = ([text, tone]) => el("span", { className: `status ${tone}` }, text);

/** A deleted reminder keeps the last title that it had. */
export const titleOf = ({ titles }, label) => (Object.hasOwn(titles, label) && titles[label]) || label;

export const controls = (...children) => el("span", { className: "controls" }, ...children);
