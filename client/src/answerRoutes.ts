// The requests that answer and undo, for the user's own occurrences and for a patient's.
import type { Send } from "./http.js";
import type { Mark } from "./types.js";

type AnswerBody = { at?: string; givenAt?: string; except?: string[] };

export interface Routes {
  answer(kind: "done" | "skipped", mark: Mark, body: AnswerBody): Promise<unknown>;
  undo(mark: Mark, query: { givenAt?: string; except?: string }): Promise<unknown>;
}

export const ownRoutes = (send: Send) => routesUnder("/v1/me", "", send);

export const patientsRoutes = (patientId: string, send: Send) =>
  routesUnder("/v1/me/patients/{patientId}", patientId, send);

function routesUnder(root: "/v1/me" | "/v1/me/patients/{patientId}", patientId: string, send: Send): Routes {
  const reminder = `${root}/reminders/{label}` as const;
  return {
    answer: (kind, { label, localDate: date, slot }, body) =>
      slot === undefined
        ? send("put", `${reminder}/${kind}/{date}`, { path: { patientId, label, date }, body })
        : send("put", `${reminder}/${kind}/{date}/{slot}`, { path: { patientId, label, date, slot }, body }),
    undo: ({ label, localDate: date, slot }, query) =>
      slot === undefined
        ? send("delete", `${reminder}/done/{date}`, { path: { patientId, label, date }, query })
        : send("delete", `${reminder}/done/{date}/{slot}`, { path: { patientId, label, date, slot }, query }),
  };
}
