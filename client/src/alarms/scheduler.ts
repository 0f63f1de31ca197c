// The system's pending notifications. Only those that have `data.daybell.alarm` are ever changed.
import * as Notifications from "expo-notifications";
import { Platform } from "react-native";

import type { Options } from "../options.js";
import { type AlarmMark, labelsOf, pushIn } from "../push.js";
import { type Alarm, openLabels, partsOf, type Wording } from "./alarm.js";

const GENERAL_TEXT = { title: "Reminder", body: "Open the app to see what is still to take." };
const MOST_PENDING = Platform.OS === "ios" ? 64 : 500;
const LEFT_FOR_THE_APP = 8;

export interface Pending {
  id: string;
  mark: AlarmMark;
  labels: string[];
  /** It has none if it shows the general text. */
  wording?: Wording;
}

/** Returns the pending alarms, and how many fit beside the app's own notifications. */
export async function readPending(): Promise<{ pending: Pending[]; room: number }> {
  const all = await Notifications.getAllScheduledNotificationsAsync();
  const pending = all.flatMap(({ identifier: id, content }) => {
    const push = pushIn(content);
    if (!push?.alarm || push.messageId !== id) return [];
    const wording = push.alarm.isGeneral ? undefined : partsOf(content.title, content.body, push.data).wording;
    return [{ id, mark: push.alarm, labels: labelsOf(push), wording }];
  });
  return { pending, room: Math.max(0, MOST_PENDING - LEFT_FOR_THE_APP - (all.length - pending.length)) };
}

export const findPending = ({ id, revision, at }: Alarm, pending: Pending[]) =>
  pending.find((each) => each.id === id && (each.mark.revision ?? null) === revision && each.mark.at === at);

/** A group's text names all of its drugs, so it isn't shown once one of them is answered. */
const wordingToShow = (alarm: Alarm) => (alarm.answered.length === 0 ? alarm.wording : undefined);

export const isUpToDate = (alarm: Alarm, { labels, mark }: Pending) =>
  labels.join() === openLabels(alarm).join() && Boolean(mark.isGeneral) === !wordingToShow(alarm);

/** Sets the alarm, in place of any with its id. */
export async function schedule(alarm: Alarm, userId: string, options: Options): Promise<void> {
  const { id, revision, at, about, channelId, categoryId, sound, isOfPush } = alarm;
  const wording = wordingToShow(alarm);
  const { title, body, data } = wording ?? { ...(options.generalAlarmText ?? GENERAL_TEXT), data: alarm.wording?.data };
  const mark: AlarmMark = {
    at,
    ...(!isOfPush && { userId }),
    ...(revision && { revision }),
    ...(!wording && { isGeneral: true }),
  };
  const payload = { ...data, daybell: { ...about, ...(about.labels && { labels: openLabels(alarm) }), alarm: mark } };
  await Notifications.scheduleNotificationAsync({
    identifier: id,
    content: {
      title,
      body,
      data: Platform.OS === "ios" ? withoutNulls(payload) : payload,
      // Android plays the channel's sound, and before version 8, which has no channels, this one.
      sound: sound === "default" || sound,
      ...(categoryId && { categoryIdentifier: categoryId }),
      ...(Platform.OS === "ios" && { interruptionLevel: "timeSensitive" }),
    },
    trigger: {
      type: Notifications.SchedulableTriggerInputTypes.DATE,
      // iOS drops the milliseconds, which would make it early.
      date: Math.ceil(at / 1000) * 1000,
      // Some makes put off a plain exact alarm by minutes.
      ...(Platform.OS === "android" && { channelId, delivery: "alarmClock" }),
    },
  });
}

/** iOS takes a local notification's data as a property list, which has no null. */
function withoutNulls(data: object): Record<string, unknown> {
  const pruned = (_: string, value: unknown) =>
    Array.isArray(value) ? value.filter((each) => each !== null) : (value ?? undefined);
  return JSON.parse(JSON.stringify(data, pruned));
}

export const cancel = ({ id }: { id: string }) => Notifications.cancelScheduledNotificationAsync(id);
