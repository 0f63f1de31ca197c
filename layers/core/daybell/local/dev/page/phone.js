// The lock screen of one of the user's devices, and the buttons below it.

import { action } from "./actions.js";
import { call, path, Refusal } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { drawNotification, notificationsOn, whyEmpty } from "./notifications.js";
import { dayOf, minuteOf, momentOf, placeOf, secondsBetween, skyOf } from "./time.js";
import { addPhone } from "./users.js";

export function drawPhone(user) {
  const device = chosenDevice(user);
  const notifications = notificationsOn(user, device);
  drawClock(user, device);
  // A follow-up has the collapseId of the push that it replaces, and so takes over its place and its focus.
  const keyOf = ({ push }) => push.collapseId;
  drawList(byId("notifications"), notifications, keyOf, (each) => drawNotification(each, user, user.categoryNames));
  setText(byId("phone-note"), notifications.length ? "" : whyEmpty(user, device));
  setText(byId("alarms"), [alarmsOn(device, user), waitingFor(device)].filter(Boolean).join(" "));
  drawButtons(user, device);
  drawSwitches(user, device);
}

function alarmsOn(device, { now, nowLocal }) {
  if (!device?.alarms?.count || !(device.hasApp || device.divertedTo)) return "";
  const { count, stale } = device.alarms;
  const staleCount = stale.filter(({ at }) => secondsBetween(now, at) > 0).length;
  const held = `Holds ${count} ${count === 1 ? "alarm" : "alarms"}, until ${momentOf(device.alarmsUntilLocal, nowLocal)}`;
  return `${held}${staleCount ? ` (${staleCount} stale)` : ""}.`;
}

function waitingFor(device) {
  const count = device?.waitingPushes;
  return count && `${count} ${count === 1 ? "push waits" : "pushes wait"} for a network.`;
}

function chosenDevice({ devices }) {
  const picker = byId("device");
  const ids = devices.map((device) => device.deviceId);
  drawList(picker, ids, String, (id) => el("option", { value: id }, id));
  picker.hidden = ids.length < 2;
  return devices.find((device) => device.deviceId === picker.value);
}

function drawClock(user, device) {
  const { nowLocal, timezone } = user;
  byId("phone").className = `phone sky ${skyOf(user)}`;
  setText(byId("date"), nowLocal ? dayOf(nowLocal, "long") : "");
  setText(byId("clock"), nowLocal ? minuteOf(nowLocal) : "--:--");
  setText(byId("place"), device?.online === false ? `${placeOf(timezone)}, in flight mode` : placeOf(timezone));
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
      : addPhone(userId),
  );
  byId("test").onclick = action(() => sendTest(userId));
}

async function sendTest(userId) {
  const { items } = await call("POST", path`/v1/users/${userId}/test`);
  if (!items.length) throw new Refusal(`No test was sent, as “${userId}” has no active device. Install the app first.`);
}

function drawSwitches({ userId }, device) {
  byId("switches").hidden = !device?.hasApp || Boolean(device.divertedTo);
  if (!device) return;
  const patch = (fields) => call("PATCH", path`/dev/users/${userId}/devices/${device.deviceId}`, fields);
  byId("flight-mode").checked = !device.online;
  byId("flight-mode").onchange = action(({ target }) => patch({ online: !target.checked }));
  byId("uses-alarms").checked = device.usesAlarms;
  byId("uses-alarms").onchange = action(({ target }) => patch({ alarms: target.checked }));
}
