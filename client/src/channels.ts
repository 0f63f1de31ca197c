import * as Notifications from "expo-notifications";
import { Platform } from "react-native";

import type { Options } from "./options.js";
import type { Category } from "./types.js";

export const DONE = "daybell.done";
export const SNOOZE = "daybell.snooze";

/**
 * Creates each category's buttons and, on Android, its channel. Categories that are switched off are included,
 * because the user may switch one on from another device.
 */
export async function createChannels(categories: Category[], options: Options): Promise<void> {
  for (const category of categories) {
    if (Platform.OS === "android") await createChannel(category, options);
    await Notifications.setNotificationCategoryAsync(category.categoryId, buttonsOf(options));
  }
}

function createChannel(category: Category, { channelName }: Options) {
  const { MAX, HIGH } = Notifications.AndroidImportance;
  return Notifications.setNotificationChannelAsync(category.channelId, {
    name: channelName?.(category) ?? category.name,
    importance: category.urgent ? MAX : HIGH,
    // `sound` names a file in the app. To get the system's sound, it has to be left out.
    ...(category.sound !== "default" && { sound: category.sound }),
  });
}

function buttonsOf({ buttons = {} }: Options): Notifications.NotificationAction[] {
  const { done = "Done", snooze = "Snooze", openApp = true } = buttons;
  const options = { opensAppToForeground: openApp };
  return [
    { identifier: DONE, buttonTitle: done, options },
    { identifier: SNOOZE, buttonTitle: snooze, options },
  ];
}
