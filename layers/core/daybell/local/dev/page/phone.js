// The lock screen of one of the user's devices, and the buttons below it.

import { action } from "./actions.js";
import { call, path } from "./api.js";
import { byId, drawList, el, setText } from "./dom.js";
import { drawNotification, notificationsOn, whyEmpty } from "./notifications.js";
import { dayOf, minuteOf, momentOf, placeOf, secondsBetween, skyOf } from "./time.js";
import { addPhone } from "./users.js";

export function drawPhone(user) {
  const device = chosenDevice(user);
  const notifications = notificationsOn(user, device);
  drawClock(user);
  // A follow-up has the collapseId of the push that it replaces, and so takes over its place and its focus.
  const keyOf = ({ push }) => push.collapseId;
  drawList(byId("notifications"), notifications, keyOf, (each) => drawNotification(each, user, user.categoryNames));
  setText(byId("phone-note"), notifications.length ? "" : whyEmpty(user, device));
  setText(byId("alarms"), alarmsOn(device, user));
  drawButtons(user, device);
}

function alarmsOn(device, { now, nowLocal }) {
  if (!device?.alarms?.count) return "";
  const { count, stale } = device.alarms;
  const staleCount = stale.filter(({ at }) => secondsBetween(now, at) > 0).length;
  const held = `Holds ${count} ${count === 1 ? "alarm" : "alarms"}, until ${momentOf(device.alarmsUntilLocal, nowLocal)}`;
  return `${held}${staleCount ? ` (${staleCount} stale)` : ""}. An alarm that rings shows only in the timeline.`;
}

function chosenDevice({ devices }) {
  const picker = byId("device");
  const ids = devices.map((device) => device.deviceId);
  drawList(picker, ids, String, (id) => el("option", { value: id }, id));
  picker.hidden = ids.length < 2;
  return devices.find((device) => device.deviceId === picker.value);
}

function drawClock(user) {
  const { nowLocal, timezone } = user;
  byId("phone").className = `phone sky ${skyOf(user)}`;
  setText(byId("date"), nowLocal ? dayOf(nowLocal, "long") : "");
  setText(byId("clock"), nowLocal ? minuteOf(nowLocal) : "--:--");
  setText(byId("place"), placeOf(timezone));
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
  byId("test").onclick = action(() => call("POST", path`/v1/users/${userId}/test`));
}
