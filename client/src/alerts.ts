// Removes a caregiver's alerts from the tray, once what they are about has been answered.
import type * as Notifications from "expo-notifications";

import { patientApiOver } from "./api.js";
import { addDays } from "./dates.js";
import type { Send } from "./http.js";
import { hasAnswer } from "./occurrences.js";
import { type Push, pushOf } from "./push.js";
import { dismissMessage, readTray } from "./tray.js";
import type { Occurrence } from "./types.js";

/** How long expo-notifications lets the app's handler decide whether to show a push. */
const HANDLER_TIMEOUT_MS = 3_000;

/**
 * Removes the alert of an all-clear that came while the app was in front. An all-clear that is shown takes its alert's
 * place, but the app's handler may hide it. Both have the alert's message id as their identifier, so this waits for
 * the handler: any sooner, it could remove the all-clear itself.
 */
export async function dismissIfCleared(notification: Notifications.Notification): Promise<void> {
  if (pushOf(notification)?.kind !== "all_clear") return;
  await new Promise((resolve) => setTimeout(resolve, HANDLER_TIMEOUT_MS));
  await dismissMessage(notification.request.identifier);
}

/** Removes a patient's alerts that are now answered. The caregiver who answers gets no all-clear. */
export async function dismissAnsweredAlerts(patientId: string, send: Send): Promise<void> {
  const alerts = (await readTray()).flatMap(({ push }) =>
    push?.kind === "escalation" && push.patientId === patientId ? [push] : [],
  );
  for (const alert of alerts) {
    const query = { from: alert.localDate, to: addDays(alert.localDate, 1), limit: 1000 };
    const { items, cursor } = await patientApiOver(patientId, send).listOccurrences(query);
    if (!cursor && isAnswered(alert, items)) await dismissMessage(alert.messageId);
  }
}

/**
 * An alert has the time of the earliest occurrence that it is about, and names no other. So it counts as answered once
 * all are that were escalated in that one's minute or later.
 */
function isAnswered({ localDate, slot }: Push, occurrences: Occurrence[]): boolean {
  const minuteOf = ({ escalatedAt }: Occurrence) => escalatedAt?.slice(0, 16) ?? "";
  const named = occurrences.filter((each) => each.escalatedAt && each.localDate === localDate && each.slot === slot);
  const [since] = named.map(minuteOf).sort();
  return since !== undefined && occurrences.filter((each) => minuteOf(each) >= since).every(hasAnswer);
}
