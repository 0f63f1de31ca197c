import type * as Notifications from "expo-notifications";

import type { Message } from "./types.js";

/** The data that a Daybell push carries. */
export interface Push {
  messageId: string;
  kind: Message["kind"];
  /** For a notification, its id. For a group's push, the group's name. */
  label: string;
  /** Only on a group's push: the reminders that it is for. */
  labels?: string[];
  category: string;
  localDate: string;
  slot: string;
  /** Only on an alert or an all-clear, and only if the caregiver may view that patient's occurrences. */
  patientId?: string;
  url?: string;
  /** The whole payload, with the reminder's own data. */
  data: Record<string, unknown>;
}

/** Returns the Daybell data of a notification, or null if the notification isn't from Daybell. */
export function pushOf(notification: Notifications.Notification): Push | null {
  const data = dataOf(notification.request.content);
  const about = data.daybell as Omit<Push, "url" | "data"> | undefined;
  if (typeof about?.messageId !== "string") return null;
  return { ...about, url: typeof data.url === "string" ? data.url : undefined, data };
}

/**
 * Returns a notification's payload. An Android background task gets it as JSON text, because expo-notifications
 * parses it only for listeners.
 */
function dataOf(content: Notifications.NotificationContent & { dataString?: string }): Record<string, unknown> {
  try {
    return content.data ?? JSON.parse(content.dataString ?? "{}") ?? {};
  } catch {
    return {};
  }
}
