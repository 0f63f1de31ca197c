// Only for `buttons: { openApp: false }`. The app's entry file imports it, because Android runs it with no screen.
import * as Notifications from "expo-notifications";
import * as TaskManager from "expo-task-manager";

import { daybell } from "./daybell";

const TASK = "daybell-buttons";

TaskManager.defineTask<Notifications.NotificationTaskPayload>(TASK, async ({ data }) => {
  if (data) await daybell.handleTask(data);
});
Notifications.registerTaskAsync(TASK).catch(console.warn);
