// Applies the answers and undos that the server doesn't have yet to the alarms, as the server will apply them.
import { type Entry, ownMarkings } from "../actions.js";
import type { Send } from "../http.js";
import { isOpen, labelsAt, occurrencesOn } from "../occurrences.js";
import type { Mark } from "../types.js";
import { type Alarm, type Given, isAtItsTime, namesOf, openLabels } from "./alarm.js";
import { retimed, withoutPuttingOff, withStandIns } from "./retiming.js";

/** Applying the same entries again changes nothing. */
export function withAnswers(alarms: Alarm[], entries: Entry[]): Alarm[] {
  const applied = (all: Alarm[], marking: Given) =>
    retimed(all, marking).map((alarm) => marked(alarm, marking, all));
  return withStandIns(ownMarkings(entries).reduce(applied, alarms.map(withoutPuttingOff)));
}

function marked(alarm: Alarm, marking: Given, all: Alarm[]): Alarm {
  const { about, answered } = alarm;
  const { kind, label: name, except = [], shown } = marking;
  if (!isAtItsTime(alarm, marking) && !isOvertaken(alarm, marking, all)) return alarm;
  if (kind === "undo") {
    const isUndone = ([label, by]: [string, string]) => [label, by].includes(name) && !except.includes(label);
    return { ...alarm, answered: answered.filter((each) => !isUndone(each)) };
  }
  const isForItsGroup = about.labels !== undefined && about.label === name;
  if (isForItsGroup && isLeftForLater(alarm, marking, all)) return alarm;
  const isCovered = (label: string) => shown?.includes(label) ?? (isForItsGroup || label === name);
  const added = openLabels(alarm).filter((label) => isCovered(label) && !except.includes(label));
  return { ...alarm, answered: [...answered, ...added.map((label): [string, string] => [label, name])] };
}

/** Returns the alarms of a reminder or a group that had rung by the time of the answer. */
function rungFor(mark: Mark, { madeAt }: Given, all: Alarm[]): Alarm[] {
  const rung = all.filter(({ about, at, isSet }) => about.kind === "reminder" && isSet && at <= madeAt);
  return rung.filter((each) => isAtItsTime(each, mark) && namesOf(each).includes(mark.label));
}

/** An answer for a group's whole date leaves out the evening's drugs if the morning's have rung. */
function isLeftForLater({ about, at }: Alarm, marking: Given, all: Alarm[]): boolean {
  const isAhead = about.kind === "reminder" && at > marking.madeAt;
  return isAhead && marking.slot === undefined && rungFor(marking, marking, all).length > 0;
}

/** A later dose that is due and done ends the snooze of an earlier one, which would prompt a second dose. */
function isOvertaken({ about }: Alarm, marking: Given, all: Alarm[]): boolean {
  if (about.kind !== "snooze" || marking.kind !== "done") return false;
  const [snoozed] = rungFor(about, marking, all);
  return snoozed !== undefined && rungFor(marking, marking, all).some(({ at }) => at > snoozed.at);
}

/** Whether the server has an occurrence without an answer for each drug that the alarm rings for. */
export async function isUnanswered(alarm: Alarm, send: Send): Promise<boolean> {
  const { localDate, slot } = alarm.about;
  const open = labelsAt(slot, (await occurrencesOn(localDate, send)).filter(isOpen));
  return openLabels(alarm).every((label) => open.includes(label));
}
