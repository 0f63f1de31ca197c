// The actions that the outbox holds, and the request that each one makes. Every one is safe to repeat.
import { answerShown } from "./alarms/groupAnswer.js";
import { ownRoutes, patientsRoutes, type Routes } from "./answerRoutes.js";
import { ApiError, InvalidCallError, isFinal, PatientAnswerError } from "./errors.js";
import type { Send } from "./http.js";
import type { Mark, Target } from "./types.js";

const MINUTE_MS = 60_000;
const MAX_SNOOZE_MINUTES = 1440;
const SNOOZE_LATE_LIMIT_MINUTES = 60;

export interface Answer extends Target {
  /** When it was taken or skipped. By default, the moment of the call, however long the phone then stays offline. */
  at?: Date;
}

/** An answer or an undo. */
export type Marking = Target & {
  kind: "done" | "skipped" | "undo";
  /** That of the push on which it was pressed. */
  messageId?: string;
  /** If it was pressed on a group's alarm: the labels that the alarm showed. */
  shown?: string[];
  at?: string;
};

export type Action =
  | Marking
  // It has a kind of its own, so that after a rollback an earlier client doesn't send it as the user's own answer.
  | { kind: "forPatient"; patientId: string; marking: Marking }
  | { kind: "snooze"; messageId: string; minutes: number }
  | { kind: "opened"; messageId: string }
  | { kind: "logout"; deviceId: string };

export type Entry = Action & {
  id: string;
  userId: string;
  /** By the phone's clock. */
  madeAt: number;
  /** For an answer or an undo: `madeAt` by the server's clock, once that is known. */
  givenAt?: string;
};

/** Returns the action's answer or undo, whether it is the user's own or for a patient. */
export function markingOf(action: Action): Marking | null {
  if (action.kind === "forPatient") return action.marking;
  return "localDate" in action ? action : null;
}

/** Returns the user's own answers and undos among these entries. */
export const ownMarkings = (entries: Entry[]) => entries.flatMap((entry) => ("localDate" in entry ? [entry] : []));

export function isAnswer(action: Action): boolean {
  const kind = markingOf(action)?.kind;
  return kind === "done" || kind === "skipped";
}

export function isOwnAnswer<T extends Action>(action: T): action is T & Marking {
  return action.kind !== "forPatient" && isAnswer(action);
}

export function checkSnooze(minutes: number): number {
  if (Number.isInteger(minutes) && minutes >= 1 && minutes <= MAX_SNOOZE_MINUTES) return minutes;
  throw new InvalidCallError(`a snooze lasts 1 to ${MAX_SNOOZE_MINUTES} whole minutes, not ${minutes}`);
}

export function checkDate(at: Date): Date {
  if (Number.isNaN(at.getTime())) throw new InvalidCallError("at is not a valid date");
  return at;
}

export function answerOf(kind: "done" | "skipped", answer: Answer): Marking {
  return { kind, ...targetOf(answer), at: answer.at && checkDate(answer.at).toISOString() };
}

export const undoOf = (target: Target): Marking => ({ kind: "undo", ...targetOf(target) });

/** Copies these fields alone. An app may pass a whole push or occurrence, whose text must not be stored. */
function targetOf({ label, localDate, slot, except }: Target): Target {
  return { label, localDate, slot, except: except?.length ? [...except] : undefined };
}

export async function perform(entry: Entry, send: Send): Promise<unknown> {
  switch (entry.kind) {
    case "done":
    case "skipped":
    case "undo": {
      if (entry.messageId) await checkOwnMessage(entry.messageId, entry, send);
      const sendOwn = (marking: Marking) => sendMarking(marking, entry.givenAt, ownRoutes(send));
      return entry.shown ? answerShown(entry, send, sendOwn) : sendOwn(entry);
    }
    case "forPatient":
      return sendForPatient(entry, send);
    case "snooze":
      return send("post", "/v1/me/messages/{id}/snooze", {
        path: { id: entry.messageId },
        body: { minutes: minutesLeft(entry) },
      });
    case "opened":
      return send("post", "/v1/me/messages/{id}/opened", { path: { id: entry.messageId } });
    case "logout":
      return send("delete", "/v1/me/devices/{deviceId}", { path: { deviceId: entry.deviceId } });
  }
}

/** If the server refuses the app's own `at` as lying ahead, the answer is sent without one. */
async function sendMarking(marking: Marking, givenAt: string | undefined, routes: Routes) {
  const { kind, except } = marking;
  if (kind === "undo") return routes.undo(marking, { givenAt, except: except?.join(",") });
  const put = (at?: string) => routes.answer(kind, marking, { at, givenAt, except });
  try {
    return await put(marking.at ?? givenAt);
  } catch (error) {
    if (error instanceof ApiError && error.errors.some(({ code }) => code === "in_the_future")) return put();
    throw error;
  }
}

async function sendForPatient({ patientId, marking, givenAt }: Entry & { kind: "forPatient" }, send: Send) {
  try {
    return await sendMarking(marking, givenAt, patientsRoutes(patientId, send));
  } catch (error) {
    if (error instanceof ApiError && isFinal(error)) throw new PatientAnswerError(error, patientId, targetOf(marking));
    throw error;
  }
}

/**
 * Throws unless the message belongs to the current user. A push doesn't name its user, and two users can have the
 * same label, so Done on the previous user's "pill" would otherwise mark the current user's as done.
 */
async function checkOwnMessage(messageId: string, { label, localDate }: Mark, send: Send): Promise<void> {
  const { items } = await send("get", "/v1/me/messages", { query: { label, localDate, limit: 1000 } });
  if (!items.some((message) => message.id === messageId)) {
    throw new InvalidCallError("Done was pressed on a push that is not this user's");
  }
}

/**
 * Returns the snooze's minutes less the time that it waited in the outbox. The server counts from when the request
 * arrives, but the user counts from when they pressed the button.
 */
function minutesLeft({ minutes, madeAt }: { minutes: number; madeAt: number }): number {
  const left = Math.round(minutes - (Date.now() - madeAt) / MINUTE_MS);
  if (left < -SNOOZE_LATE_LIMIT_MINUTES) {
    throw new InvalidCallError(`a snooze is dropped, since it was due ${-left} minutes ago`);
  }
  return Math.max(1, Math.min(left, minutes));
}
