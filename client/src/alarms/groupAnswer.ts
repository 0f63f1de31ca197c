import type { Marking } from "../actions.js";
import { apiOver } from "../api.js";
import { isFinal } from "../errors.js";
import type { Send } from "../http.js";
import { hasAnswer, labelsAt, occurrencesOn } from "../occurrences.js";

/**
 * Answers the drugs that a group's alarm showed, and no others: the group may have changed while the phone was offline.
 * Like Done on a group's push, it leaves an earlier answer as it is, and an undo by the group's name reverses it.
 */
export async function answerShown(marking: Marking, send: Send, sendMarking: (marking: Marking) => Promise<unknown>) {
  const { kind, localDate, slot, shown = [] } = marking;
  const existing = (await apiOver(send).listReminders()).map(({ label }) => label);
  await sendMarking({ ...marking, except: existing.filter((label) => !shown.includes(label)) }).catch((error) => {
    if (!isFinal(error)) throw error;
  });

  // A drug that is still unanswered has left the group or the slot, so it is answered by its own label.
  const answered = labelsAt(slot, (await occurrencesOn(localDate, send)).filter(hasAnswer));
  let refusal: unknown;
  for (const label of shown.filter((each) => !answered.includes(each))) {
    await sendMarking({ kind, label, localDate, slot }).catch((error: unknown) => {
      if (!isFinal(error)) throw error;
      refusal = error;
    });
  }
  if (refusal) throw refusal;
}
