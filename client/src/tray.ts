// The reminders that the phone is showing.
import * as Notifications from "expo-notifications";

import type { Marking } from "./actions.js";
import type { Send } from "./http.js";
import { hasAnswer, labelsAt, occurrencesOn } from "./occurrences.js";
import { labelsOf, type Push, pushOf } from "./push.js";
import type { Message, Occurrence, Target } from "./types.js";

/**
 * On Android, Firebase draws a push that came through Expo while the app wasn't in front. expo-notifications lists
 * it without its data, so it can be recognised only by its tag, which is a message id.
 */
const DRAWN_BY_FIREBASE = /^expo-notifications:\/\/foreign_notifications\?tag=([0-9a-f]{29})&id=0$/;

/** The user's own answer settles no push of these kinds, even if its label equals a reminder's. */
const NO_REMINDERS: Push["kind"][] = ["notification", "escalation", "all_clear"];

interface Shown {
  identifier: string;
  messageId: string;
  /** Null if Firebase drew it. */
  push: Push | null;
}

export async function readTray(): Promise<Shown[]> {
  return (await Notifications.getPresentedNotificationsAsync()).flatMap((notification) => {
    const { identifier } = notification.request;
    const push = pushOf(notification);
    const messageId = push?.messageId ?? DRAWN_BY_FIREBASE.exec(identifier)?.[1];
    return messageId ? [{ identifier, messageId, push }] : [];
  });
}

async function dismissWhere(matches: (shown: Shown) => boolean): Promise<void> {
  for (const { identifier } of (await readTray()).filter(matches)) {
    await Notifications.dismissNotificationAsync(identifier);
  }
}

export const hasPushes = async () => (await readTray()).length > 0;
export const dismissPushes = () => dismissWhere(() => true);
export const dismissMessage = (id: string) => dismissWhere(({ messageId }) => messageId === id);

/** Removes a message's notification, or the follow-up that has taken its place under its id. */
export const dismissSnoozed = (id: string) => dismissWhere((shown) => [shown.messageId, shown.identifier].includes(id));

/** Removes the notifications that these answers and undos settle, as far as the phone can tell by itself. */
export const dismissAnswered = (...markings: Marking[]) =>
  dismissWhere(({ push }) => push !== null && settles(markings, push));

/**
 * Removes what Firebase drew for the occurrence that this snooze puts off. Its tag is the id of the occurrence's first
 * push, whichever message was snoozed, so only the server can connect the two.
 */
export async function dismissPutOff({ status, localDate, snoozeOf }: Message, send: Send): Promise<void> {
  if (status !== "pending") return;
  const messages = await messagesIfFirebaseDrew(await readTray(), localDate, send);
  const snoozed = messages.find(({ id }) => id === snoozeOf);
  const putOff = messages.filter(({ label, slot }) => label === snoozed?.label && slot === snoozed.slot);
  await dismissWhere(({ messageId, push }) => !push && putOff.some(({ id }) => id === messageId));
}

/**
 * Removes those that only the server can tell of, once it has the answer: what Firebase drew, and a group's push whose
 * reminders now all have answers.
 */
export async function dismissConfirmed(answer: Target, send: Send): Promise<void> {
  const { localDate } = answer;
  const concerned = (await identifyShown(localDate, send)).filter(([, push]) => concerns(answer, push));
  const occurrences = concerned.some(([, push]) => isOfGroup(push)) ? await occurrencesOn(localDate, send) : [];
  const settled = concerned.filter(([, push]) => !isOfGroup(push) || isAnswered(push, occurrences));
  await dismissWhere(({ messageId }) => settled.some(([id]) => id === messageId));
}

/** Removes the follow-ups whose reminders the server has answers for. */
export async function dismissAnsweredFollowUps(send: Send): Promise<void> {
  for (const { messageId, push } of await readTray()) {
    if (push?.kind !== "follow_up") continue;
    if (isAnswered(push, await occurrencesOn(push.localDate, send))) await dismissMessage(messageId);
  }
}

/** Pairs each message id in the tray with its push or, if Firebase drew it, with its message on that date. */
async function identifyShown(localDate: string, send: Send): Promise<[string, Push | Message][]> {
  const tray = await readTray();
  const messages = await messagesIfFirebaseDrew(tray, localDate, send);
  return tray.flatMap(({ messageId, push }) => {
    const known = push ?? messages.find(({ id }) => id === messageId);
    return known ? [[messageId, known]] : [];
  });
}

async function messagesIfFirebaseDrew(tray: Shown[], localDate: string, send: Send): Promise<Message[]> {
  if (tray.every(({ push }) => push)) return [];
  return (await send("get", "/v1/me/messages", { query: { localDate, limit: 1000 } })).items;
}

const isOfGroup = (push: Push | Message) => Boolean(push.labels?.length);

function concerns({ label, localDate, slot }: Target, push: Push | Message): boolean {
  const isForThatTime = push.localDate === localDate && (slot === undefined || push.slot === slot);
  return !NO_REMINDERS.includes(push.kind) && isForThatTime && [push.label, ...labelsOf(push)].includes(label);
}

/** Whether these answers and undos, taken in order, leave every reminder on the push answered. */
function settles(markings: Marking[], push: Push): boolean {
  return labelsOf(push).every((label) => {
    const covers = ({ label: name, shown, except }: Marking) =>
      (shown?.includes(label) ?? [label, push.label].includes(name)) && !except?.includes(label);
    const last = markings.filter((each) => concerns(each, push) && covers(each)).pop();
    return last !== undefined && last.kind !== "undo";
  });
}

function isAnswered(push: Push | Message, occurrences: Occurrence[]): boolean {
  const answered = labelsAt(push.slot, occurrences.filter(hasAnswer));
  return labelsOf(push).every((label) => answered.includes(label));
}

/**
 * Shows a push that came straight from FCM while the app was in front. It has data only, and expo-notifications
 * draws such a push only in the background. The copy has no `remoteMessage`, so it isn't posted again in turn. A
 * silent push isn't shown, and nor is one that the `unsent` answers settle.
 */
export async function showIfUndrawn(notification: Notifications.Notification, unsent: Marking[]): Promise<void> {
  const { identifier, content, trigger } = notification.request;
  const remote = trigger && "remoteMessage" in trigger ? trigger.remoteMessage : undefined;
  const push = pushOf(notification);
  const { title, body, data, categoryIdentifier } = content;
  if (!remote || remote.notification || !push || !(title || body) || settles(unsent, push)) return;
  const { channelId } = remote.data;
  await Notifications.scheduleNotificationAsync({
    identifier,
    content: { title, body, data, ...(categoryIdentifier && { categoryIdentifier }) },
    trigger: channelId ? { channelId } : null,
  });
}
