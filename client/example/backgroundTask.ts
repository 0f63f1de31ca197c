// The app's entry file imports this, because the system runs these tasks with no screen.
import * as BackgroundTask from "expo-background-task";
import * as Notifications from "expo-notifications";
import * as TaskManager from "expo-task-manager";

import { daybell } from "./daybell";

const FOR_PUSHES = "daybell-buttons";
const PERIODIC = "daybell-sync";

// A press of a button, or the arrival of a push, a silent one too.
TaskManager.defineTask<Notifications.NotificationTaskPayload>(FOR_PUSHES, async ({ data }) => {
  if (data) await daybell.handleTask(data);
});
Notifications.registerTaskAsync(FOR_PUSHES).catch(console.warn);

// Sends what was answered offline, and tops up the alarms of an app that isn't opened for days.
TaskManager.defineTask(PERIODIC, async () => {
  await daybell.syncInBackground();
  return BackgroundTask.BackgroundTaskResult.Success;
});
BackgroundTask.registerTaskAsync(PERIODIC, { minimumInterval: 15 }).catch(console.warn);
