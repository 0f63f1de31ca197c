// Decides which alarms the phone holds once it has the server's list.
import { type Entry, ownMarkings } from "../actions.js";
import type { AlarmList } from "../types.js";
import { type Alarm, isDue, isSameOccurrence, LEAD_MS, namesOf, partsOf } from "./alarm.js";
import { withOwedAlone } from "./retiming.js";

/** `owed` are the stand-ins of the doses that the server counts as rung, and has no answer for. */
export function withList(held: Alarm[], { items, serverTime }: AlarmList, entries: Entry[], owed: Alarm[]): Alarm[] {
  const serverNow = Date.parse(serverTime);
  const listed = items.map(alarmOf);
  const taken = listed.flatMap((alarm) => {
    const isSet = held.some(({ id, revision, isSet }) => isSet && id === alarm.id && revision === alarm.revision);
    return isSet || alarm.at >= Math.max(serverNow, Date.now()) + LEAD_MS ? [{ ...alarm, isSet }] : [];
  });

  function remainderOf(alarm: Alarm): Alarm[] {
    const successor = taken.find(({ id }) => id === alarm.id);
    if (alarm.snoozeEntryId) {
      const isUnsent = alarm.staysHere || entries.some(({ id }) => id === alarm.snoozeEntryId);
      return isUnsent && (!successor || isDue(successor)) ? [alarm] : [];
    }
    if (successor) return [];
    if (alarm.standsInFor || alarm.delays?.length) return [alarm];
    // The server counts it as rung. If the phone's clock is a little behind, it has yet to ring.
    if (alarm.isSet && alarm.revision && (alarm.at <= serverNow || isDue(alarm))) return [alarm];
    return listed.some(({ about }) => isSameOccurrence(about, alarm.about)) ? [] : keptForAnUndo(alarm, entries);
  }

  return [...taken, ...withOwedAlone(held, owed, listed).flatMap(remainderOf)];
}

function alarmOf(item: AlarmList["items"][0]): Alarm {
  const { id, revision, at, title, body, data, channelId, categoryId, sound, stepsFromLastDone: steps } = item;
  const parts = { ...partsOf(title, body, data), steps };
  return { id, revision, at: Date.parse(at), ...parts, channelId, categoryId, sound, answered: [], isSet: false };
}

/**
 * Keeps the time of what was answered on this phone, so that it still rings after an undo without a network. It has no
 * text then, as nothing tells the phone of changes to an alarm that isn't armed.
 */
function keptForAnUndo(alarm: Alarm, entries: Entry[]): Alarm[] {
  const { about, answered } = alarm;
  const kept = { ...alarm, revision: null, wording: undefined };
  if (answered.length > 0) {
    return [{ ...kept, about: { ...about, ...(about.labels && { labels: answered.map(([label]) => label) }) } }];
  }
  const isBeingUndone = ownMarkings(entries).some(
    ({ kind, label, localDate }) => kind === "undo" && namesOf(alarm).includes(label) && localDate === about.localDate,
  );
  return isBeingUndone ? [kept] : [];
}
