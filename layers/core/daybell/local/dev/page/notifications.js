// The notifications on a lock screen. They are what the sandboxes delivered, and the alarms that have rung.

import { button } from "./actions.js";
import { call, path } from "./api.js";
import { el } from "./dom.js";
import { momentOf } from "./time.js";

const SNOOZE_MINUTES = 1;
const ANSWERS = { done: "Marked as done", skipped: "Marked as skipped", mixed: "Answered" };
const KIND_NAMES = { follow_up: "Follow-up", escalation: "To a caregiver", all_clear: "All-clear", alarms_stale: "Stale alarm" };
const KINDS_TO_ANSWER = ["reminder", "snooze", "follow_up"];

/** `owner` is the user or a caregiver. Returns what their device's tray holds, newest first. */
export const notificationsOn = (owner, device) => device?.tray ?? [];

export function whyEmpty(owner, device) {
  const { divertedTo } = device ?? owner;
  if (divertedTo) return `Pushes go to ${divertedTo}, so none shows here.`;
  if (!device) return "The app isn't installed.";
  if (device.hasApp) return device.active ? "No notifications" : device.because;
  return device.active ? "The app is uninstalled. Daybell finds out at the next push." : "The app is uninstalled.";
}

export function drawNotification(message, owner, categoryNames) {
  const { push, kind, category, arrivedLocal } = message;
  const icon = el("img", { src: "/dev/page/icon.svg", alt: "" });
  const source = message.isAlarm ? "Alarm" : (KIND_NAMES[kind] ?? categoryNames[category] ?? category);
  const outcome = message.doneWaits ? "Done. It waits for a network." : (ANSWERS[message.answer] ?? snoozeOf(message, owner));
  return el(
    "li",
    { className: "notification" },
    el("header", {}, icon, el("span", { className: "grow" }, source), el("time", {}, momentOf(arrivedLocal, owner.nowLocal))),
    el("b", { dir: "auto" }, push.title),
    push.body && el("p", { dir: "auto" }, push.body),
    el("footer", {}, ...(outcome ? [el("span", {}, outcome)] : buttonsOf(message, owner))),
  );
}

function snoozeOf(message, { messages, nowLocal }) {
  const snooze = messages.find((each) => each.snoozeOf === message.id || isLaterSnooze(each, message));
  if (!snooze) return null;
  if (snooze.willBeSkipped) return "Snoozed, but it won't ring";
  if (snooze.status === "is_missed") return "Snoozed, but it didn't ring";
  return `Snoozed until ${momentOf(snooze.scheduledLocal, nowLocal)}`;
}

/** A snooze that was asked for on one device rings on all of them. */
const isLaterSnooze = (snooze, message) =>
  snooze.kind === "snooze" &&
  snooze.scheduledLocal > message.arrivedLocal &&
  ["deviceId", "label", "localDate", "slot"].every((name) => snooze[name] === message[name]);

/** Snooze needs a network here. A real app sets an alarm for it. */
function buttonsOf({ id, kind, deviceId }, { userId, devices }) {
  const done = () => call("PUT", path`/dev/users/${userId}/devices/${deviceId}/tray/${id}/done`);
  const snooze = () => call("POST", path`/v1/users/${userId}/messages/${id}/snooze`, { minutes: SNOOZE_MINUTES });
  const canBeDone = KINDS_TO_ANSWER.includes(kind);
  const { online } = devices.find((device) => device.deviceId === deviceId);
  return [
    canBeDone && button("Done", done),
    online && (canBeDone || kind === "test") && button(`Snooze ${SNOOZE_MINUTES} min`, snooze),
  ];
}
