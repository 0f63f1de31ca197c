// The events that Daybell publishes to EventBridge, and the parser of their envelope.
import { types } from "node:util";
import { InvalidEventError } from "./errors.js";

interface Common {
  /** A duplicate has the same one. */
  id: string;
  /** When Daybell stored the change. Events arrive in no fixed order. */
  at: string;
  userId: string;
}

interface OfOccurrence {
  label: string;
  localDate: string;
  slot: string;
}

interface OfAnswer extends Omit<OfOccurrence, "slot"> {
  /** An answer for a whole date has none. */
  slot?: string;
  /** The caregiver, if it wasn't the user. */
  answeredBy?: string;
}

interface OfPush extends OfOccurrence {
  deviceId: string;
  /** If `label` is a group's name: the reminders in its push. */
  labels?: string[];
}

interface FurtherFields {
  "occurrence.done": OfAnswer;
  "occurrence.skipped": OfAnswer;
  "occurrence.undone": OfAnswer;
  "occurrence.unanswered": OfOccurrence & {
    /** How many caregivers had an active device. With 0, nobody was told. */
    caregivers: number;
  };
  "occurrence.snoozed": OfPush;
  "occurrence.opened": OfPush;
  "message.failed": OfPush & { reason: string };
  "message.too_late": OfPush & { reason: string };
  "device.retired": { deviceId: string; reason: string };
  "device.alarms_stale": { deviceId: string };
  "user.erased": unknown;
  "reminder.changed": { label: string; fields: string[] };
  "reminder.deleted": { label: string };
  "user.changed": { fields: string[] };
  "caregiver.unlinked": { caregiverId: string };
}

export type EventType = keyof FurtherFields;

/** The event of one type, such as `EventOf<"occurrence.unanswered">`. */
export type EventOf<Type extends EventType> = { [T in Type]: { type: T } & Common & FurtherFields[T] }[Type];

/** An event of a type that a later release of Daybell has added. Its own type is `detail.type`. */
export interface UnknownEvent extends Common {
  type: "unknown";
  detail: { type: string } & Record<string, unknown>;
}

export type DaybellEvent = EventOf<EventType> | UnknownEvent;

/** An event as EventBridge delivers it. */
export interface Envelope {
  source: string;
  "detail-type": string;
  detail: unknown;
}

const OCCURRENCE = ["label", "localDate", "slot"] as const;
const REQUIRED: { [T in EventType]: readonly (keyof FurtherFields[T])[] } = {
  "occurrence.done": ["label", "localDate"],
  "occurrence.skipped": ["label", "localDate"],
  "occurrence.undone": ["label", "localDate"],
  "occurrence.unanswered": [...OCCURRENCE, "caregivers"],
  "occurrence.snoozed": [...OCCURRENCE, "deviceId"],
  "occurrence.opened": [...OCCURRENCE, "deviceId"],
  "message.failed": [...OCCURRENCE, "deviceId", "reason"],
  "message.too_late": [...OCCURRENCE, "deviceId", "reason"],
  "device.retired": ["deviceId", "reason"],
  "device.alarms_stale": ["deviceId"],
  "user.erased": [],
  "reminder.changed": ["label", "fields"],
  "reminder.deleted": ["label"],
  "user.changed": ["fields"],
  "caregiver.unlinked": ["caregiverId"],
};

/**
 * Returns the event in an EventBridge envelope, which may be an object, JSON text or its bytes. An event of a type
 * that this version doesn't know has the type "unknown". Anything else throws an InvalidEventError.
 *
 * It doesn't prove who sent the event.
 */
export function parseEvent(envelope: unknown): DaybellEvent {
  const { source, detail } = objectOf("the envelope", decoded(envelope));
  if (source !== "daybell") throw new InvalidEventError(`this is no EventBridge envelope with the source "daybell"`);
  return eventOf(detail);
}

/** Returns the event in an envelope's `detail`. */
export function eventOf(value: unknown): DaybellEvent {
  const detail = objectOf("the envelope's detail", value);
  checkFields(detail, ["id", "type", "at", "userId"]);
  const common = detail as unknown as Common & UnknownEvent["detail"];
  const { id, type, at, userId } = common;
  if (!Object.hasOwn(REQUIRED, type)) return { type: "unknown", id, at, userId, detail: common };
  checkFields(detail, REQUIRED[type as EventType]);
  return common as DaybellEvent;
}

function decoded(value: unknown): unknown {
  // Unlike `instanceof`, these also work in jest, whose tests have globals of their own.
  const text = types.isUint8Array(value) || types.isArrayBuffer(value) ? new TextDecoder().decode(value) : value;
  try {
    return typeof text === "string" ? JSON.parse(text) : text;
  } catch (cause) {
    throw new InvalidEventError("the envelope isn't JSON", { cause });
  }
}

function objectOf(what: string, value: unknown): Record<string, unknown> {
  if (typeof value === "object" && value) return value as Record<string, unknown>;
  throw new InvalidEventError(`${what} must be an object, and is ${value === null ? "null" : typeof value}`);
}

function checkFields(detail: Record<string, unknown>, names: readonly string[]): void {
  const wrong = names.find((name) => !fits(name, detail[name]));
  if (wrong) throw new InvalidEventError(`the event's ${wrong} is missing, or of the wrong type`);
}

function fits(name: string, value: unknown): boolean {
  if (name === "fields") return Array.isArray(value);
  return typeof value === (name === "caregivers" ? "number" : "string");
}
