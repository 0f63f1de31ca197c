// Each of the user's messages, newest first, with what became of it and why.

import { byId, drawList, el } from "./dom.js";
import { dayOf, placeOf, secondOf, until } from "./time.js";

const STATUS_NAMES = { pending: "Planned", sending: "Sending", success: "Sent", failed: "Failed", is_missed: "Not sent" };

export function drawTimeline(user) {
  drawList(byId("timeline"), user.messages.map((message) => entryOf(message, user)), drawEntry);
  byId("no-messages").hidden = user.messages.length > 0;
}

function entryOf(message, user) {
  const notes = [
    message.snoozeOf && "snoozed",
    user.devices.length > 1 && message.deviceId,
    message.timezone !== user.timezone && `${placeOf(message.timezone)} time`,
    message.provider !== "expo" && message.provider,
    message.channelBlocked && "channel blocked",
    message.reason,
  ];
  return {
    id: message.id,
    wall: message.scheduledLocal,
    status: message.status,
    title: message.push?.title ?? user.reminders.find(({ label }) => label === message.label)?.title ?? message.label,
    notes: notes.filter(Boolean),
    explanation: message.because ?? describeProgress(message),
  };
}

function describeProgress({ status, scheduledAt, sentAt, receipt }) {
  if (status === "pending") return `Due ${until(scheduledAt)}.`;
  if (status === "sending") return "Waiting for the push service to answer.";
  const late = ((Date.parse(sentAt) - Date.parse(scheduledAt)) / 1000).toFixed(1);
  return `Accepted ${late} s after its time${receipt === "ok" ? ", and its receipt is ok" : ""}.`;
}

function drawEntry({ wall, status, title, notes, explanation }) {
  const heading = el("span", {}, el("b", { dir: "auto" }, title), ...notes.map((note) => el("code", {}, note)));
  return el(
    "li",
    {},
    el("time", {}, el("b", {}, secondOf(wall)), el("small", {}, dayOf(wall))),
    el("span", { className: "grow" }, heading, el("small", {}, explanation)),
    el("span", { className: `status ${status}` }, STATUS_NAMES[status]),
  );
}
