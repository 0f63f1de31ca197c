// `fromLastDone`: puts off a reminder's coming alarms after a Done that the list doesn't reflect yet.
// The listed alarm leaves the drug out, as if it were answered, and a stand-in rings for it at the new time.
import { labelsOf } from "../push.js";
import type { Mark } from "../types.js";
import { type Alarm, type Delay, type Given, isAtItsTime, LEAD_MS, namesOf } from "./alarm.js";

const MINUTE_MS = 60_000;
/** The list may reflect the Done already, by a clock that is a little ahead of the phone's. */
const SKEW_MS = 3 * MINUTE_MS;
/** What `answered` has in place of a name, for a drug that is put off. */
const PUT_OFF = "";

/** The server knows no message by such an id. */
export const isStandInId = (id: string) => id.includes("~");

/** Applies an answer or an undo to the delays of each reminder that it covers. */
export function retimed(alarms: Alarm[], marking: Given): Alarm[] {
  const { label: name, shown, except = [] } = marking;
  const named = alarms.filter((alarm) => namesOf(alarm).includes(name)).flatMap(({ steps = {} }) => Object.keys(steps));
  const isMeant = (label: string) => shown?.includes(label) ?? (label === name || !isOfAMember(name, alarms));
  const labels = [...new Set(named)].filter((label) => isMeant(label) && !except.includes(label));
  return labels.reduce((all, label) => withDelays(all, label, marking), alarms);
}

const isOfAMember = (name: string, alarms: Alarm[]) => alarms.some(({ about }) => about.labels?.includes(name));

function withDelays(alarms: Alarm[], label: string, marking: Given): Alarm[] {
  const { kind, label: name, localDate, slot, madeAt } = marking;
  const timeOf = (dose: Alarm) => ringsAt(dose, label, madeAt);
  const hasRung = (dose: Alarm) => timeOf(dose) <= madeAt && (dose.isSet || timeOf(dose) > dose.at);
  const isTaken = (dose: Alarm) =>
    doses.some((each) => delaysOf(each, label, madeAt).some(({ done }) => isAtItsTime(dose, done)));
  const doses = alarms.filter(({ steps = {} }) => Object.keys(steps).includes(label)).sort((a, b) => a.at - b.at);
  const own = doses.filter((dose) => isAtItsTime(dose, marking)).pop();
  const later = doses.filter((dose) => (own ? dose.at > own.at : isAfter(dose.about, marking)));
  const keepsItsAnswer = name !== label && own?.answered.some(([each, by]) => each === label && by === label);
  if (keepsItsAnswer || later.some((dose) => hasRung(dose) || isTaken(dose))) return alarms;

  const coming = (own ? later : doses).filter((dose) => timeOf(dose) > madeAt);
  const [first] = coming;
  // An alarm can't go back to a time that has passed.
  if (!first || (kind !== "done" && first.at <= madeAt + LEAD_MS)) return alarms;
  const step = (first.steps?.[label] ?? 0) * MINUTE_MS;
  const takenAt = Math.min(marking.at ? Date.parse(marking.at) : madeAt, madeAt);
  // A dose that is paused or skipped has no alarm, and keeps its step.
  const toFirst = Math.max(1, Math.ceil((timeOf(first) - Math.max(madeAt, own ? timeOf(own) : 0) - SKEW_MS) / step));

  function delayOf(dose: Alarm): Delay {
    const due = takenAt + (toFirst + Math.round((timeOf(dose) - timeOf(first!)) / step)) * step;
    const until = Math.max(due - (due % MINUTE_MS), madeAt + LEAD_MS);
    return { label, done: { label: name, localDate, slot }, madeAt, takenAt, until };
  }
  const isReplaced = ({ label: each, done }: Delay) =>
    each === label &&
    [label, done.label].includes(name) &&
    done.localDate === localDate &&
    done.slot === (slot ?? done.slot);
  return alarms.map((alarm) => {
    if (!coming.includes(alarm)) return alarm;
    const others = (alarm.delays ?? []).filter((delay) => !isReplaced(delay));
    return { ...alarm, delays: kind === "done" ? [...others, delayOf(alarm)] : others };
  });
}

const isAfter = (one: Mark, other: Mark) => `${one.localDate} ${one.slot}` > `${other.localDate} ${other.slot ?? "24"}`;

const delaysOf = ({ delays = [] }: Alarm, label: string, before: number) =>
  delays.filter((delay) => delay.label === label && delay.madeAt < before);

/**
 * Counts from the latest intake. It is never sooner than listed: the server would ring such a dose a second time when
 * it hears of the Done.
 */
function ringsAt(alarm: Alarm, label: string, asOf = Infinity): number {
  const delays = delaysOf(alarm, label, asOf).sort((a, b) => a.takenAt - b.takenAt);
  return Math.max(alarm.at, delays.pop()?.until ?? 0);
}

export const isPutOff = ({ answered }: Alarm) => answered.some(([, by]) => by === PUT_OFF);

/** Has each alarm ring for its own drugs again, until `withStandIns` is applied. */
export const withoutPuttingOff = (alarm: Alarm): Alarm =>
  alarm.delays ? { ...alarm, answered: alarm.answered.filter(([, by]) => by !== PUT_OFF) } : alarm;

/** Makes the stand-ins anew from the delays. */
export function withStandIns(alarms: Alarm[]): Alarm[] {
  return alarms.flatMap((alarm) => {
    if (alarm.standsInFor) return [];
    const moved = labelsOf(alarm.about).filter((label) => ringsAt(alarm, label) > alarm.at);
    const open = moved.filter((label) => !alarm.answered.some(([each]) => each === label));
    const answered = [...alarm.answered, ...open.map((label): [string, string] => [label, PUT_OFF])];
    return [{ ...alarm, answered }, ...moved.map((label) => standIn(alarm, label, alarms))];
  });
}

/** A group's text names its other drugs too, so its stand-in has the general text. */
function standIn(alarm: Alarm, label: string, alarms: Alarm[]): Alarm {
  const { about, channelId, categoryId, sound } = alarm;
  const [id, at] = [`${alarm.id}~${label}`, ringsAt(alarm, label)];
  const before = alarms.find((each) => each.id === id && each.standsInFor);
  return {
    id,
    revision: null,
    at,
    about: { ...about, messageId: id, label, labels: undefined },
    channelId,
    categoryId,
    sound,
    wording: labelsOf(about).length === 1 ? (alarm.wording ?? before?.wording) : undefined,
    answered: alarm.answered.filter(([each]) => each === label),
    isSet: before?.at === at && before.isSet,
    standsInFor: alarm.id,
  };
}

/**
 * Ends the delays, as a new list has the server's own times. But the server doesn't move a dose that it counts as rung,
 * so the stand-ins that are `owed` stay, unless the reminder's next alarm would follow within half a step. They lose
 * their text, as nothing tells the phone of changes to it.
 */
export function withOwedAlone(held: Alarm[], owed: Alarm[], listed: Alarm[]): Alarm[] {
  const isSpaced = ({ about: { label }, at }: Alarm) =>
    listed.every((next) => !next.steps?.[label] || next.at - at > (next.steps[label] * MINUTE_MS) / 2);
  const staying = owed.filter(isSpaced);
  return held.flatMap((alarm): Alarm[] => {
    if (alarm.standsInFor) return staying.some(({ id }) => id === alarm.id) ? [{ ...alarm, wording: undefined }] : [];
    const labels = staying.filter(({ standsInFor }) => standsInFor === alarm.id).map(({ about }) => about.label);
    return [{ ...withoutPuttingOff(alarm), delays: alarm.delays?.filter(({ label }) => labels.includes(label)) }];
  });
}
