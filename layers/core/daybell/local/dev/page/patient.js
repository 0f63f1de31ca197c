// What a caregiver's app shows of the patient. It calls the routes under /patients as that caregiver.

import { answerUnder, call, path } from "./api.js";
import { openDialog } from "./dialogs.js";
import { byId, drawList, el, setText } from "./dom.js";
import { badge, controls, what, when } from "./rows.js";
import { minuteOf } from "./time.js";
import { answerButtons, keyOf, STATES } from "./today.js";

export async function openPatient(caregiver, patient) {
  await drawDoses(caregiver, patient);
  openDialog(byId("patient-dialog"), `${caregiver.name}, in the app of ${caregiver.userId}`);
}

async function drawDoses(caregiver, patient) {
  const prefix = path`/v1/me/patients/${patient.userId}`;
  const headers = { Authorization: `Bearer dev:${caregiver.userId}` };
  const mayAnswer = caregiver.can.includes("answer");
  const doses = await readToday(patient, prefix, headers);
  const give = async (dose, state) => {
    await answerUnder(prefix, dose, state, headers);
    await drawDoses(caregiver, patient);
  };
  const drawDose = (dose) =>
    el(
      "li",
      {},
      when(minuteOf(dose.scheduledLocal)),
      what(dose.title ?? dose.label, [], dose.dose),
      controls(badge(STATES[dose.state]), ...(mayAnswer ? answerButtons(dose, give) : [])),
    );
  drawList(byId("patient-doses"), doses, keyOf, drawDose);
  const note = doses.length ? "Today's doses, in the categories that the link covers." : "Nothing that the link covers is due today.";
  setText(byId("patient-note"), mayAnswer ? note : `${note} It doesn't allow answers.`);
}

/** Returns the rows of the patient's Today that the caregiver may see, as the caregiver gets them. */
async function readToday({ today }, prefix, headers) {
  if (!today.length) return [];
  const dates = today.map(({ localDate }) => localDate).sort();
  const query = path`/occurrences?from=${dates[0]}&to=${dates.at(-1)}&limit=1000`;
  const { items } = await call("GET", prefix + query, undefined, headers);
  const times = new Map(today.map((each) => [keyOf(each), each.scheduledLocal]));
  return items.map((each) => ({ ...each, scheduledLocal: times.get(keyOf(each)) })).filter((each) => each.scheduledLocal);
}
