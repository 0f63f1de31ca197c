// Each of the user's messages, newest first, with what became of it or will, and why.

import { byId, drawList, el } from "./dom.js";
import { badge, titleOf, what, when } from "./rows.js";
import { dayFrom, minuteOf, placeOf, secondOf, secondsBetween, until } from "./time.js";

const STATUSES = {
  pending: ["Planned", "calm"],
  sending: ["Sending", "calm"],
  success: ["Sent", "good"],
  failed: ["Failed", "bad"],
  is_missed: ["Not sent", "warn"],
};
const WILL_BE_SKIPPED = ["Won't be sent", "muted"];
const PROVIDERS = { expo: "Expo", apns: "APNs", fcm: "FCM", device: "alarm on the phone" };
const ABOUT_ALARMS = { alarms_changed: "Silent push to renew the alarms", alarms_stale: "Warning of a stale alarm" };

export function drawTimeline(user) {
  drawList(byId("timeline"), user.messages, ({ id }) => id, (message) => drawMessage(message, user));
  byId("no-messages").hidden = user.messages.length > 0;
}

function drawMessage(message, user) {
  const { label, kind, status, scheduledLocal, willBeSkipped, push } = message;
  const tags = [
    message.broadcast ? "broadcast" : kind !== "reminder" && !ABOUT_ALARMS[kind] && kind.replace("_", "-"),
    message.labels && `${label}: ${message.labels.join(", ")}`,
    user.devices.length > 1 && message.deviceId,
    isInAnotherZone(message, user) && `${message.slot} ${placeOf(message.timezone)} time`,
    PROVIDERS[message.provider],
    message.channelBlocked && "channel blocked",
    message.reason ?? willBeSkipped,
  ];
  return el(
    "li",
    {},
    when(secondOf(scheduledLocal), dayFrom(scheduledLocal, user.nowLocal)),
    what(push?.title ?? message.title ?? ABOUT_ALARMS[kind] ?? titleOf(user, label), tags, describe(message, user)),
    badge(willBeSkipped ? WILL_BE_SKIPPED : STATUSES[status]),
  );
}

/** Whether the reminder's own time differs from the row's, because it is pinned to a zone or rang before a trip. */
const isInAnotherZone = ({ kind, slot, timezone, scheduledLocal }, user) =>
  kind === "reminder" && timezone !== user.timezone && !slot.startsWith(minuteOf(scheduledLocal));

function describe({ status, scheduledAt, sentAt, provider, receipt, because, willBeSkipped }, { now }) {
  if (because) return willBeSkipped ? `If nothing changes, the record will say: ${because}` : because;
  if (status === "pending") return `Due ${until(scheduledAt, now)}.`;
  if (status === "sending") return "Waiting for the provider to answer.";
  if (provider === "device") return "The phone held it as an alarm, so no push was sent.";
  const late = secondsBetween(scheduledAt, sentAt).toFixed(1);
  return `Accepted ${late} s after its time${receipt === "ok" ? ", and its receipt is ok" : ""}.`;
}
