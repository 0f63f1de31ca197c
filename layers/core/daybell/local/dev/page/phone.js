// The lock screen of one of the user's devices. It shows what the sandboxes delivered, and nothing else.

import { action, call, path } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { dayOf, minuteOf, placeOf, skyOf, wallNow } from "./time.js";
import { newToken } from "./users.js";

const SNOOZE_MINUTES = 1;

export function drawPhone(user) {
  const device = chosenDevice(user);
  const shown = user.messages.filter((message) => message.push && message.deviceId === device?.deviceId);
  const notifications = device?.hasApp ? shown.map((message) => notificationOf(message, user)) : [];
  drawClock(user);
  drawList(byId("notifications"), notifications, drawNotification);
  setText(byId("phone-note"), notifications.length ? "" : whyEmpty(user, device));
  drawButtons(user, device);
}

function chosenDevice({ devices }) {
  const picker = byId("device");
  const ids = devices.map((device) => device.deviceId);
  drawList(picker, ids, (id) => el("option", { value: id }, id));
  picker.hidden = ids.length < 2;
  return devices.find((device) => device.deviceId === picker.value);
}

function drawClock(user) {
  const wall = user.timezone && wallNow(user);
  byId("phone").className = `sky ${skyOf(user)}`;
  setText(byId("date"), wall ? dayOf(wall, "long") : "");
  setText(byId("clock"), wall ? minuteOf(wall) : "--:--");
  setText(byId("place"), placeOf(user.timezone));
}

function whyEmpty(user, device) {
  const { divertedTo } = device ?? user;
  if (divertedTo) return `Pushes go to ${divertedTo}, so none shows here.`;
  if (!device) return "The app isn’t installed.";
  if (device.hasApp) return "No notifications";
  return device.active ? "The app is uninstalled. Daybell finds out at the next push." : "The app is uninstalled.";
}

function drawButtons(user, device) {
  const { userId } = user;
  const working = device?.hasApp && device.active;
  const button = byId("app");
  setText(button, working ? "Uninstall the app" : "Install the app");
  button.hidden = Boolean((device ?? user).divertedTo);
  button.onclick = action(() =>
    device
      ? call(working ? "DELETE" : "PUT", path`/dev/users/${userId}/devices/${device.deviceId}/app`)
      : call("PUT", path`/v1/users/${userId}/devices/phone`, { token: newToken() }),
  );
  byId("test").onclick = action(() => call("POST", path`/v1/users/${userId}/test`));
}

function notificationOf(message, user) {
  const { label, localDate, slot } = message;
  const reminder = user.reminders.find((each) => each.label === label);
  const snooze = user.messages.find((each) => each.snoozeOf === message.id);
  const done = reminder?.done.some((mark) => mark === localDate || mark === `${localDate}/${slot}`);
  return {
    userId: user.userId,
    push: message.push,
    category: user.categoryNames[message.category] ?? message.category,
    time: minuteOf(message.arrivedLocal),
    canBeDone: Boolean(reminder),
    answer: done ? "Marked as done" : snooze && `Snoozed until ${minuteOf(snooze.scheduledLocal)}`,
  };
}

function drawNotification(notification) {
  const { push, category, time, answer } = notification;
  const icon = el("img", { src: "/dev/page/icon.svg", alt: "" });
  return el(
    "li",
    { className: answer ? "answered" : "" },
    el("header", {}, icon, el("span", { className: "grow" }, category), el("time", {}, time)),
    el("b", { dir: "auto" }, push.title),
    push.body && el("p", { dir: "auto" }, push.body),
    el("footer", {}, ...(answer ? [el("span", {}, answer)] : buttonsOf(notification))),
  );
}

/** Builds the Done and Snooze buttons. They use only the data in the push, as a real app's handler must. */
function buttonsOf({ userId, push, canBeDone }) {
  const { messageId, label, localDate, slot } = push.data.daybell;
  const done = () => call("PUT", path`/v1/users/${userId}/reminders/${label}/done/${localDate}/${slot}`);
  const snooze = () => call("POST", path`/v1/users/${userId}/messages/${messageId}/snooze`, { minutes: SNOOZE_MINUTES });
  return [
    canBeDone && el("button", { onclick: action(done) }, "Done"),
    el("button", { onclick: action(snooze) }, `Snooze ${SNOOZE_MINUTES} min`),
  ];
}
