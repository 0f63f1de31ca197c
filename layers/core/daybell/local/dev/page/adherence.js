// The user's adherence as a calendar: for each date of a month, how many of the occurrences that were due are done.

import { changes } from "./actions.js";
import { call, path } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { dateOf, dayOf } from "./time.js";

const COUNTS = ["done", "late", "skipped", "unanswered", "silenced", "paused", "extra"];

let monthsBack = 0;

/** Reads nothing while the calendar is folded away. */
export async function readAdherence({ userId, nowLocal, now }) {
  if (!byId("adherence-fold").open) return null;
  const first = new Date(`${(nowLocal ?? now).slice(0, 7)}-01`);
  first.setUTCMonth(first.getUTCMonth() - monthsBack);
  return call("GET", path`/dev/users/${userId}/adherence?month=${first.toISOString().slice(0, 7)}`);
}

export function drawAdherence({ total, days }, { nowLocal, now }) {
  const first = new Date(days[0].date);
  setText(byId("month"), first.toLocaleDateString("en-GB", { timeZone: "UTC", month: "long", year: "numeric" }));
  const rate = total.due ? `${Math.round(total.rate * 100)}% of ${total.due} due` : "Nothing was due";
  setText(byId("month-total"), [rate, countsOf(total)].filter(Boolean).join(": "));
  const cells = [...Array((first.getUTCDay() + 6) % 7).fill(null), ...days];
  const weeks = Object.values(Object.groupBy(cells, (_, index) => Math.floor(index / 7)));
  const drawWeek = (week) => el("tr", {}, ...week.map((day) => drawDay(day, dateOf(nowLocal ?? now))));
  drawList(byId("weeks"), weeks, (week) => week.at(-1).date, drawWeek);
}

function drawDay(day, today) {
  if (!day) return el("td", {});
  const { date, done, due } = day;
  const title = `${dayOf(date)}: ${countsOf(day) || "nothing was due"}`;
  return el(
    "td",
    { className: done === due ? "good" : done ? "warn" : "bad", title, ariaCurrent: date === today ? "date" : null },
    el("small", {}, String(Number(date.slice(8)))),
    due > 0 && el("b", {}, `${done}/${due}`),
  );
}

const countsOf = (counts) =>
  COUNTS.filter((name) => counts[name])
    .map((name) => `${counts[name]} ${name === "late" ? "of them late" : name}`)
    .join(", ");

const turn = (months) => () => {
  monthsBack -= months;
  changes.dispatchEvent(new Event("change"));
};
byId("earlier-month").onclick = turn(-1);
byId("later-month").onclick = turn(1);
