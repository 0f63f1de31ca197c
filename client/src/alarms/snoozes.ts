import * as Notifications from "expo-notifications";

import { type Entry, perform } from "../actions.js";
import { ApiError, isFinal, NotYetError } from "../errors.js";
import type { Send } from "../http.js";
import { labelsOf, pushOf } from "../push.js";
import type { Store } from "../store.js";
import { type About, type Alarm, isDue, isSameOccurrence, LEAD_MS, partsOf } from "./alarm.js";
import { isUnanswered } from "./answers.js";
import type { HeldAlarms } from "./held.js";
import { isStandInId } from "./retiming.js";
import { findPending, readPending } from "./scheduler.js";

type Snooze = Entry & { kind: "snooze" };

const OF_A_DOSE: About["kind"][] = ["reminder", "follow_up", "snooze"];

/**
 * Rings a snooze on the phone for as long as the server doesn't have it. Once the server has it, the next list brings
 * the server's own alarm in its place.
 */
export class LocalSnoozes {
  constructor(
    private readonly store: Store,
    private readonly held: HeldAlarms,
  ) {}

  /** Sets the alarm of the message's latest unsent snooze. It replaces the occurrence's earlier snooze. */
  async set(messageId: string, pressed?: Notifications.Notification): Promise<void> {
    const shown = pressed ?? (await findShown(messageId));
    let replaced: Alarm[] = [];
    await this.held.update((alarms, entries) => {
      const entry = entries.filter((each) => each.kind === "snooze" && each.messageId === messageId).pop();
      if (entry?.kind !== "snooze" || alarms.some(({ snoozeEntryId }) => snoozeEntryId === entry.id)) return alarms;
      const snooze = alarmOf(entry, shown, alarms);
      if (!snooze) return alarms;
      replaced = alarms.filter(({ about }) => about.kind === "snooze" && isSameOccurrence(about, snooze.about));
      return [...alarms.filter((alarm) => !replaced.includes(alarm)), snooze];
    });
    const isReplaced = ({ id }: Entry) => replaced.some(({ snoozeEntryId }) => snoozeEntryId === id);
    await this.store.update(({ outbox }) => ({ outbox: outbox.filter((entry) => !isReplaced(entry)) }));
  }

  /** Sends a snooze, unless it has rung here. Then the server hears only that the user saw the reminder. */
  async send(entry: Snooze, send: Send): Promise<unknown> {
    const alarms = await this.held.read();
    const alarm = alarms.find(({ snoozeEntryId, isSet }) => snoozeEntryId === entry.id && isSet);
    if (isStandInId(entry.messageId)) return alarm && this.letRing(alarm);
    if (!alarm) return perform(entry, send);
    if (alarm.at < Date.now() + LEAD_MS && !(await isLost(alarm))) {
      await this.letRing(alarm);
      return void (await perform({ ...entry, kind: "opened" }, send));
    }
    try {
      return await perform(entry, send);
    } catch (error) {
      const wasListed = alarms.some(({ id, revision }) => id === entry.messageId && revision);
      if (!mayPass(error, wasListed) || !(await isUnanswered(alarm, send))) throw error;
      throw new NotYetError(`a snooze stays on the phone for now: ${error.message}`);
    }
  }

  /** Keeps the next list from cancelling the alarm once its entry has left the outbox. */
  private letRing({ snoozeEntryId }: Alarm): Promise<void> {
    const kept = (alarm: Alarm) => (alarm.snoozeEntryId === snoozeEntryId ? { ...alarm, staysHere: true } : alarm);
    return this.held.update((alarms) => alarms.map(kept));
  }
}

async function findShown(messageId: string): Promise<Notifications.Notification | undefined> {
  return (await Notifications.getPresentedNotificationsAsync()).find((each) => pushOf(each)?.messageId === messageId);
}

/**
 * Returns the snooze of what is showing, or of an alarm that has rung. It takes its channel and sound from an alarm of
 * the same category, because a push doesn't tell them. So only an urgent reminder gets one.
 */
function alarmOf(entry: Snooze, shown: Notifications.Notification | undefined, alarms: Alarm[]): Alarm | null {
  const push = shown && pushOf(shown);
  const rung = alarms.find((alarm) => alarm.id === entry.messageId && (push || isDue(alarm) || alarm.snoozeEntryId));
  const parts = push ? partsOf(shown.request.content.title, shown.request.content.body, push.data) : rung;
  const model = parts && alarms.find(({ about }) => about.category === parts.about.category);
  if (!model || !OF_A_DOSE.includes(parts.about.kind)) return null;
  const { channelId, categoryId, sound } = model;
  const { about, wording } = parts;
  return {
    id: entry.messageId,
    revision: null,
    at: entry.madeAt + entry.minutes * 60_000,
    about: { ...about, kind: "snooze" },
    channelId,
    categoryId,
    sound,
    wording,
    answered: (rung?.answered ?? []).filter(([label]) => labelsOf(about).includes(label)),
    isSet: false,
    snoozeEntryId: entry.id,
    isOfPush: push ? !push.alarm?.userId : rung?.isOfPush,
  };
}

/** Android goes on listing an alarm that it never rang. */
async function isLost(alarm: Alarm): Promise<boolean> {
  return alarm.at < Date.now() - LEAD_MS && Boolean(findPending(alarm, (await readPending()).pending));
}

/**
 * Whether the snooze should ring here although the server refused it. That is so if the server hasn't dealt with the
 * alarm's message yet, if the alarm was stale and has no message, or if the user is over the day's limit on snoozes.
 */
function mayPass(error: unknown, wasListed: boolean): error is ApiError {
  if (!(error instanceof ApiError && isFinal(error))) return false;
  if (error.status === 404) return wasListed;
  return error.status === 429 || error.errors.some(({ code }) => code === "not_sent");
}
