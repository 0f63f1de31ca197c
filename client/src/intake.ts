import { getCalendars } from "expo-localization";

import { addDays } from "./dates.js";
import type { Mark, Reminder } from "./types.js";

/** What is needed of a reminder to name an intake. An app can keep it for use offline. */
export type IntakeReminder = Pick<Reminder, "label"> & Partial<Pick<Reminder, "timezone" | "schedule">>;

/**
 * Names the extra dose that an intake is, by the reminder's clock. The slot has seconds, so that two intakes in one
 * minute stay two.
 */
export function markOfIntake({ label, timezone, schedule }: IntakeReminder, at: Date): Required<Mark> {
  const { year, month, day, hour, minute, second } = wallClock(at, timezone ?? getCalendars()[0]?.timeZone);
  const slot = `${hour}:${minute}${second === "00" ? "" : `:${second}`}`;
  const daysBack = slot < (schedule?.dayStartsAt ?? "") ? 1 : 0;
  return { label, localDate: addDays(`${year}-${month}-${day}`, -daysBack), slot };
}

function wallClock(at: Date, timeZone?: string | null): Record<string, string> {
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone: timeZone ?? undefined,
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    hourCycle: "h23",
  });
  return Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
}
