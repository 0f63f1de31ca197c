// The reminders that the phone is showing.
import * as Notifications from "expo-notifications";

import type { Send } from "./http.js";
import { type Push, pushOf } from "./push.js";
import type { Mark, Message } from "./types.js";

/**
 * On Android, Firebase draws a push that came through Expo while the app wasn't in front. expo-notifications lists
 * it without its data, so it can be recognised only by its tag, which is a message id.
 */
const DRAWN_BY_FIREBASE = /^expo-notifications:\/\/foreign_notifications\?tag=([0-9a-f]{29})&id=0$/;

interface Shown {
  identifier: string;
  messageId: string;
  /** Null if Firebase drew it. */
  push: Push | null;
}

async function readTray(): Promise<Shown[]> {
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

/** Removes the notifications that an answer settles, as far as the phone can tell by itself. */
export const dismissAnswered = (mark: Mark) => dismissWhere(({ push }) => push !== null && settles(mark, push));

/** Removes those that Firebase drew too, by asking the server which messages the answer settles. */
export async function dismissAnsweredByTag(mark: Mark, send: Send): Promise<void> {
  if ((await readTray()).every(({ push }) => push)) return;
  const { label, localDate } = mark;
  const { items } = await send("get", "/v1/me/messages", { query: { label, localDate, limit: 1000 } });
  const settled = new Set(items.filter((message) => settles(mark, message)).map(({ id }) => id));
  await dismissWhere(({ messageId }) => settled.has(messageId));
}

/** A push of the kind `notification` is no reminder, even if its id equals a reminder's label. */
function settles({ label, localDate, slot }: Mark, push: Push | Message): boolean {
  const isOnThatDate = push.kind !== "notification" && push.label === label && push.localDate === localDate;
  return isOnThatDate && (slot === undefined || push.slot === slot);
}

/**
 * Shows a push that came straight from FCM while the app was in front. It has data only, and expo-notifications
 * draws such a push only in the background. The copy has no `remoteMessage`, so it isn't posted again in turn.
 */
export async function showIfUndrawn(notification: Notifications.Notification): Promise<void> {
  const { identifier, content, trigger } = notification.request;
  const remote = trigger && "remoteMessage" in trigger ? trigger.remoteMessage : undefined;
  if (!remote || remote.notification || !pushOf(notification)) return;
  const { title, body, data, categoryIdentifier } = content;
  const { channelId } = remote.data;
  await Notifications.scheduleNotificationAsync({
    identifier,
    content: { title, body, data, ...(categoryIdentifier && { categoryIdentifier }) },
    trigger: channelId ? { channelId } : null,
  });
}
