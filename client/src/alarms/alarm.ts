// What the client remembers of an alarm. Its text stays with the system, which has to hold it anyway.
import type { Entry, Marking } from "../actions.js";
import { labelsOf, type Push } from "../push.js";
import type { Mark } from "../types.js";

/** An alarm that is this close isn't set again: it could ring meanwhile, and Android deletes one with a past date. */
const TOO_CLOSE_TO_TOUCH_MS = 5_000;
/** A new alarm needs this long for the server to hear of it. One that is sooner is left to its push. */
export const LEAD_MS = 30_000;

export type Given = Entry & Marking;

/** A push's `data.daybell`. */
export type About = Omit<Push, "url" | "data" | "alarm">;

export interface Wording {
  title: string | null;
  body: string | null;
  /** The reminder's own data and `url`. */
  data: Record<string, unknown>;
}

/** When a Done on this phone has one of an alarm's drugs ring. The times are in milliseconds. */
export interface Delay {
  label: string;
  done: Mark;
  madeAt: number;
  takenAt: number;
  until: number;
}

export interface Alarm {
  /** Its message's id, and its notification's identifier. So a follow-up takes its place on the screen. */
  id: string;
  /** Null if the server doesn't list it. */
  revision: string | null;
  /** In milliseconds. */
  at: number;
  about: About;
  channelId: string;
  categoryId: string | null;
  sound: string;
  /** The text is stored only while an unsent answer holds it back, so that an undo can restore it. */
  wording?: Wording;
  /** The drugs that were answered on this phone. `by` is the name that the answer used: the drug's, or the group's. */
  answered: [label: string, by: string][];
  /** Whether it was read back from the system. It stays true after the alarm has rung. */
  isSet: boolean;
  /** For a snooze that rings here because the server doesn't have it: its entry in the outbox. */
  snoozeEntryId?: string;
  /** True for such a snooze of a push, which may have been meant for the previous user. */
  isOfPush?: boolean;
  /** True once such a snooze has rung or is about to. The server will then never have it. */
  staysHere?: boolean;
  /** The step of each of its reminders that has `fromLastDone`, in minutes. */
  steps?: Record<string, number>;
  delays?: Delay[];
  /** For one that rings a delayed drug: the id of the listed alarm. */
  standsInFor?: string;
}

export const isDue = ({ at }: Alarm) => at <= Date.now() + TOO_CLOSE_TO_TOUCH_MS;

export const openLabels = ({ about, answered }: Alarm) =>
  labelsOf(about).filter((label) => !answered.some(([each]) => each === label));

/** The names by which it can be answered. */
export const namesOf = ({ about }: Alarm) => [about.label, ...(about.labels ?? [])];

export const isSameOccurrence = (a: About, b: About) =>
  a.label === b.label && a.localDate === b.localDate && a.slot === b.slot;

export const isAtItsTime = ({ about }: Alarm, { localDate, slot = about.slot }: Omit<Mark, "label">) =>
  about.localDate === localDate && about.slot === slot;

/** Splits a notification's content into what it is about and what it says. */
export function partsOf(title: string | null, body: string | null, { daybell, ...data }: Record<string, unknown>) {
  const { alarm: _, ...about } = daybell as Omit<Push, "url" | "data">;
  return { about, wording: { title, body, data } };
}
