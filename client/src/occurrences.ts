// What the server has recorded of occurrences.
import type { Send } from "./http.js";
import type { Mark, Occurrence } from "./types.js";

export const hasAnswer = ({ state }: Occurrence) => state === "done" || state === "skipped";
export const isOpen = ({ state }: Occurrence) => state === "upcoming" || state === "unanswered";

export async function occurrencesOn(localDate: string, send: Send): Promise<Occurrence[]> {
  return (await send("get", "/v1/me/occurrences", { query: { from: localDate, to: localDate, limit: 1000 } })).items;
}

export const labelsAt = (slot: Mark["slot"], occurrences: Occurrence[]) =>
  occurrences.filter((each) => each.slot === slot).map(({ label }) => label);
