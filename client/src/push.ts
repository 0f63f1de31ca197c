import * as Notifications from "expo-notifications";

/** What a Daybell push says of itself. */
export interface Push {
  messageId: string;
  label: string;
  category: string;
  localDate: string;
  slot: string;
  url?: string;
  /** The whole payload, with the reminder's own data. */
  data: Record<string, unknown>;
}

/** Null for a notification that is not Daybell's. */
export function pushOf(notification: Notifications.Notification): Push | null {
  const data = dataOf(notification.request.content);
  const about = data.daybell as Omit<Push, "url" | "data"> | undefined;
  if (typeof about?.messageId !== "string") return null;
  return { ...about, url: typeof data.url === "string" ? data.url : undefined, data };
}

export async function dismissPushes(): Promise<void> {
  for (const notification of await Notifications.getPresentedNotificationsAsync()) {
    if (pushOf(notification)) await Notifications.dismissNotificationAsync(notification.request.identifier);
  }
}

/** An Android background task gets the payload as text, which expo-notifications parses only for listeners. */
function dataOf(content: Notifications.NotificationContent & { dataString?: string }): Record<string, unknown> {
  try {
    return content.data ?? JSON.parse(content.dataString ?? "{}") ?? {};
  } catch {
    return {};
  }
}
