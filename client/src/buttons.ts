import * as Notifications from "expo-notifications";
import { Platform } from "react-native";

import type { Options } from "./options.js";
import type { Category } from "./types.js";

export const DONE = "daybell.done";
export const SNOOZE = "daybell.snooze";

/** Gives each category its buttons. On iOS they always open the app, as a background task gets no presses there. */
export async function createButtons(categories: Category[], { buttons = {} }: Options): Promise<void> {
  const { done = "Done", snooze = "Snooze", openApp = true } = buttons;
  const options = { opensAppToForeground: openApp || Platform.OS === "ios" };
  for (const { categoryId } of categories) {
    await Notifications.setNotificationCategoryAsync(categoryId, [
      { identifier: DONE, buttonTitle: done, options },
      { identifier: SNOOZE, buttonTitle: snooze, options },
    ]);
  }
}
