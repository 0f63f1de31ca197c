import type { Occurrence } from "daybell-client";

export const isAnswered = ({ state }: Occurrence) => state === "done" || state === "skipped";

/** The occurrence's own title and dose. The reminder's may have changed since, or differ from day to day. */
export const nameOf = ({ title, label, dose }: Occurrence) => [title ?? label, dose].filter(Boolean).join(" · ");

export const timeOf = ({ scheduledAt }: Occurrence) =>
  new Date(scheduledAt).toLocaleTimeString(undefined, { timeStyle: "short" });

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
