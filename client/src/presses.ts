import * as Notifications from "expo-notifications";
import { Linking } from "react-native";

import type { Action } from "./actions.js";
import { DONE, SNOOZE } from "./buttons.js";
import type { Options } from "./options.js";
import { entryOf } from "./outbox.js";
import { type Push, pushOf } from "./push.js";
import type { Store } from "./store.js";

export const DEFAULT_SNOOZE_MINUTES = 10;

const TAP = Notifications.DEFAULT_ACTION_IDENTIFIER;
const TEST_LABEL = "daybell-test";
const PRESSES_REMEMBERED = 50;

/**
 * Handles a tap on a reminder or a press on one of its buttons. The action is stored before the notification is
 * dismissed, so nothing is lost if the app is killed in between.
 */
export async function handlePress(
  { actionIdentifier: button, notification }: Notifications.NotificationResponse,
  store: Store,
  options: Options,
): Promise<void> {
  const push = pushOf(notification);
  if (!push || ![TAP, DONE, SNOOZE].includes(button)) return;
  const key = [push.messageId, notification.date, button].join(" ");
  if (!(await storeIfNew(key, actionOf(button, push, options), push, store))) return;
  if (button === TAP) await open(push, options);
  else await Notifications.dismissNotificationAsync(notification.request.identifier);
}

/**
 * Stores a press and its action, and returns false if it was already stored. The same press can be reported to the
 * listener, to the background task and again at the next launch.
 */
async function storeIfNew(key: string, action: Action | null, { alarm }: Push, store: Store): Promise<boolean> {
  let isNew = false;
  await store.update(({ handled, outbox, userId }) => {
    isNew = !handled.includes(key);
    if (!isNew) return {};
    const isForUser = userId !== null && (alarm?.userId ?? userId) === userId;
    const entries = action && isForUser ? [entryOf(userId, action)] : [];
    return { handled: [...handled, key].slice(-PRESSES_REMEMBERED), outbox: [...outbox, ...entries] };
  });
  return isNew;
}

function actionOf(button: string, push: Push, options: Options): Action | null {
  const { messageId, label, labels, localDate, slot, alarm } = push;
  if (button === TAP) return { kind: "opened", messageId };
  if (button === SNOOZE) return { kind: "snooze", messageId, minutes: options.snoozeMinutes ?? DEFAULT_SNOOZE_MINUTES };
  if (label === TEST_LABEL) return null;
  // The message proves whose the dose is. An alarm that names its user needs no proof, and may have no message.
  const proof = alarm?.userId ? undefined : messageId;
  return { kind: "done", messageId: proof, label, localDate, slot, shown: alarm && labels };
}

async function open(push: Push, { onOpen }: Options): Promise<void> {
  if (onOpen) await onOpen(push);
  else if (push.url) await Linking.openURL(push.url);
}
