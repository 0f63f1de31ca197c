import type { Daybell, Occurrence } from "daybell-client";

/** The client itself for the user's own doses, or its calls for a patient. */
export type Answers = Pick<Daybell, "markDone" | "markSkipped" | "undoDone">;

export const isAnswered = ({ state }: Occurrence) => state === "done" || state === "skipped";

/** The occurrence's own title and dose. The reminder's may have changed since, or differ from day to day. */
export const nameOf = ({ title, label, dose }: Occurrence) => [title ?? label, dose].filter(Boolean).join(" · ");

export const isToday = ({ scheduledAt }: Occurrence) =>
  new Date(scheduledAt).toDateString() === new Date().toDateString();

/** On this phone's clock. It names any day but today, so that last night's dose isn't taken for tonight's. */
export function timeOf(occurrence: Occurrence): string {
  const weekday = isToday(occurrence) ? undefined : "short";
  return new Date(occurrence.scheduledAt).toLocaleString(undefined, { weekday, hour: "numeric", minute: "2-digit" });
}

/** An extra dose is no part of what its group was due to take. */
export const groupOf = ({ group, extra }: Occurrence) => (extra ? null : group);

/** Puts together a group's occurrences of one slot, and leaves each other one by itself. */
export function byGroup(occurrences: Occurrence[]): Map<string, [Occurrence, ...Occurrence[]]> {
  const found = new Map<string, [Occurrence, ...Occurrence[]]>();
  for (const occurrence of occurrences) {
    const key = [groupOf(occurrence) ?? occurrence.label, occurrence.slot, occurrence.scheduledAt].join(" ");
    const others = found.get(key);
    found.set(key, others ? [...others, occurrence] : [occurrence]);
  }
  return found;
}
