// Schedules: the ones that the form offers, and any schedule in words.

import { dateOf, dayFrom, later, minuteOf, secondOf } from "./time.js";

const HOUR = 3600;
const DATES_SHOWN = 3;

/** Each takes the wall time of the first ring, such as 2027-01-15T08:00:00. */
export const REPEATS = {
  "Every day": (first) => ({ times: [minuteOf(first)] }),
  "Twice a day": (first) => ({ times: [minuteOf(first), minuteOf(later(first, 12 * HOUR))].sort() }),
  "Monday to Friday": (first) => ({ times: [minuteOf(first)], weekdays: ["mon", "tue", "wed", "thu", "fri"] }),
  "Later at weekends": (first) => {
    const weekend = [minuteOf(first) < "22:00" ? minuteOf(later(first, 2 * HOUR)) : "23:59"];
    return { times: [minuteOf(first)], weekdayTimes: { sat: weekend, sun: weekend } };
  },
  "Hourly for 8 hours": (first) => ({ everyMinutes: 60, from: minuteOf(first), to: minuteOf(later(first, 8 * HOUR)) }),
  "Every 8 hours": (first) => ({ intervalMinutes: 480, startAt: first }),
  "21 days on, 7 off": (first) => ({ ...fromToday(first), cycle: { daysOn: 21, daysOff: 7 } }),
  "Every other week": (first) => ({ ...fromToday(first), rrule: "FREQ=WEEKLY;INTERVAL=2" }),
};

const fromToday = (first) => ({ times: [minuteOf(first)], startDate: dateOf(first) });

export function describe(schedule, now) {
  const dayOf = (wall) => dayFrom(wall, now);
  const { at, asNeeded, intervalMinutes, startAt, count, fromLastDone, startDate, endDate, dayStartsAt } = schedule;
  if (at) return `Once, on ${dayOf(at)} at ${secondOf(at)}`;
  const first = startAt && `from ${dayOf(startAt)} ${minuteOf(startAt)} (UTC${startAt.slice(-6)})`;
  const parts = [
    asNeeded ? "When needed" : intervalMinutes ? `Every ${stepOf(intervalMinutes)} ${first}` : datedTimesOf(schedule, dayOf),
    fromLastDone && "counted from the last Done",
    startDate && `from ${dayOf(startDate)}`,
    endDate && `until ${dayOf(endDate)}`,
    count && (intervalMinutes ? `${count} in all` : `${count} in all ${first}`),
    dayStartsAt && `with days that start at ${dayStartsAt}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function datedTimesOf(schedule, dayOf) {
  const { times, everyMinutes, weekdayTimes, dateTimes } = schedule;
  const dates = Object.entries(dateTimes ?? {});
  const shown = dates.slice(0, DATES_SHOWN).map(([day, own]) => (own.length ? `${dayOf(day)} at ${own.join(", ")}` : `not ${dayOf(day)}`));
  const more = dates.length > DATES_SHOWN && `and ${counted(dates.length - DATES_SHOWN, "more date")}`;
  const listed = [...shown, more].filter(Boolean).join("; ");
  if (!(times?.length || everyMinutes || weekdayTimes)) return `Only ${listed}`;
  return timesOf(schedule) + (listed && `, but ${listed}`);
}

function timesOf(schedule) {
  const { times, everyMinutes, from, to, weekdayTimes } = schedule;
  const days = daysOf(schedule);
  if (everyMinutes) return `${days}, every ${stepOf(everyMinutes)} from ${from} to ${to}`;
  const exceptions = Object.entries(weekdayTimes ?? {}).map(([day, own]) => `${nameOf(day)} at ${own.join(", ")}`);
  if (!times?.length) return `${days === "Every day" ? "On" : `${days}, on`} ${exceptions.join("; ")}`;
  return `${days} at ${times.join(", ")}${exceptions.length ? `, but ${exceptions.join("; ")}` : ""}`;
}

function daysOf({ weekdays, monthDays, everyDays, everyMonths, cycle, rrule }) {
  if (weekdays) return `On ${weekdays.map(nameOf).join(", ")}`;
  if (monthDays) return `On day ${monthDays.join(", ")} of the month`;
  if (cycle) return `${counted(cycle.daysOn, "day")} on and ${cycle.daysOff} off`;
  if (everyMonths) return everyMonths > 1 ? `Every ${everyMonths} months` : "Every month";
  if (rrule) return `On the dates of ${rrule}`;
  return everyDays > 1 ? `Every ${everyDays} days` : "Every day";
}

const nameOf = (weekday) => weekday[0].toUpperCase() + weekday.slice(1);

export const counted = (number, unit) => `${number} ${unit}${number === 1 ? "" : "s"}`;

export const durationOf = (minutes) => (minutes % 60 ? counted(minutes, "minute") : counted(minutes / 60, "hour"));

/** Follows "every", as in "every hour" and "every 8 hours". */
const stepOf = (minutes) => durationOf(minutes).replace(/^1 /, "");
