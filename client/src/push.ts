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
  /** Only on an alarm, which the phone rang by itself. */
  alarm?: AlarmMark;
  url?: string;
  /** The whole payload, with the reminder's own data. */
  data: Record<string, unknown>;
}

/** What the client adds to an alarm's data, to know it again. */
export interface AlarmMark {
  /** The snooze of a push has none, since a push doesn't name its user. */
  userId?: string;
  /** An alarm that the server doesn't list has none. */
  revision?: string;
  /** In milliseconds. */
  at: number;
  /** Whether it shows `generalAlarmText` in place of its own. */
  isGeneral?: true;
}

export type Content = { data?: Record<string, unknown>; dataString?: string };

/** Returns the Daybell data of a notification, or null if the notification isn't from Daybell. */
export function pushOf(notification: Notifications.Notification): Push | null {
  return pushIn(notification.request.content);
}

/** Returns the reminders that a push is for: a group's members, or the one that it names. */
export const labelsOf = ({ label, labels }: Pick<Push | Message, "label" | "labels">) =>
  labels?.length ? labels : [label];

export function pushIn(content: Content): Push | null {
  const data = dataOf(content);
  const about = data.daybell as Omit<Push, "url" | "data"> | undefined;
  if (typeof about?.messageId !== "string") return null;
  return { ...about, url: typeof data.url === "string" ? data.url : undefined, data };
}

/** Returns the kind of the Daybell push that has these contents, silent ones too, or null if it isn't from Daybell. */
export function kindOf(content: Content): string | null {
  const about = dataOf(content).daybell as { kind?: unknown } | undefined;
  return typeof about?.kind === "string" ? about.kind : null;
}

/**
 * Returns a notification's payload. An Android background task gets it as JSON text, because expo-notifications
 * parses it only for listeners.
 */
function dataOf(content: Content): Record<string, unknown> {
  try {
    return content.data ?? JSON.parse(content.dataString ?? "{}") ?? {};
  } catch {
    return {};
  }
}
