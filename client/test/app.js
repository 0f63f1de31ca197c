// The bundle that each launch runs: the client, the example, the tutorial's app, and every package beneath them.
import { scheduleNotificationAsync, setNotificationHandler } from "expo-notifications";
import { createElement } from "react";

export { Daybell } from "daybell-client";
export { emit } from "./native.js";

/** As an app does that shows pushes in its own way while it is in front. */
export function hidePushesInFront() {
  const hidden = { shouldShowBanner: false, shouldShowList: false, shouldPlaySound: false, shouldSetBadge: false };
  setNotificationHandler({ handleNotification: async () => hidden });
}

/** As an app does that has local notifications of its own. `at` is in milliseconds. */
export const scheduleOwn = (identifier, at, trigger) =>
  scheduleNotificationAsync({
    identifier,
    content: { title: identifier },
    trigger: { type: "date", date: at, ...trigger },
  });

export const loadBackgroundTask = () => void require("../example/backgroundTask");

const render = (app) => require("react-test-renderer").create(createElement(app.default));

export const renderExample = () => render(require("../example/App"));

export const renderTutorial = () => render(require("../tutorial/App"));
