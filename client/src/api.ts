import type { Send } from "./http.js";
import type {
  AdherenceQuery,
  MessageQuery,
  OccurrenceQuery,
  PatientQuery,
  ReminderInput,
  ReminderPatch,
  UserPatch,
} from "./types.js";

export type Api = ReturnType<typeof apiOver>;
export type PatientApi = ReturnType<typeof patientApiOver>;

/** Pass the `etag` that was read, and the call fails with status 412 if someone has changed the thing since. */
const ifMatch = (etag?: string) => (etag ? { "if-match": etag } : {});

/** The API calls for an app's screens. Each makes one request, throws if it fails, and is not retried. */
export function apiOver(send: Send) {
  return {
    getUser: () => send("get", "/v1/me", {}),
    /** A field that is left out stays as it is, and null resets it. */
    patchUser: (body: UserPatch, etag?: string) => send("patch", "/v1/me", { header: ifMatch(etag), body }),
    listCategories: async () => (await send("get", "/v1/me/categories", {})).items,
    listDevices: async () => (await send("get", "/v1/me/devices", {})).items,

    listReminders: async () => (await send("get", "/v1/me/reminders", {})).items,
    getReminder: (label: string) => send("get", "/v1/me/reminders/{label}", { path: { label } }),
    putReminder: (label: string, body: ReminderInput, etag?: string) =>
      send("put", "/v1/me/reminders/{label}", { path: { label }, header: ifMatch(etag), body }),
    /** A field that is left out stays as it is, and null removes it. That holds inside `schedule` too. */
    patchReminder: (label: string, body: ReminderPatch, etag?: string) =>
      send("patch", "/v1/me/reminders/{label}", { path: { label }, header: ifMatch(etag), body }),
    /** Fails with status 412 if the label is taken, so that a default never overwrites the user's edit. */
    createReminder: (label: string, body: ReminderInput) =>
      send("put", "/v1/me/reminders/{label}", { path: { label }, header: { "if-none-match": "*" }, body }),
    /** Makes it follow the default with this label again. */
    resetReminder: (label: string, etag?: string) =>
      send("post", "/v1/me/reminders/{label}/reset", { path: { label }, header: ifMatch(etag) }),
    deleteReminder: (label: string, etag?: string) =>
      send("delete", "/v1/me/reminders/{label}", { path: { label }, header: ifMatch(etag) }),

    /** For a today screen or a history. An answer that is still waiting to be sent isn't in it yet. */
    listOccurrences: (query: OccurrenceQuery) => send("get", "/v1/me/occurrences", { query }),
    getAdherence: (query: AdherenceQuery) => send("get", "/v1/me/adherence", { query }),
    listCaregivers: async () => (await send("get", "/v1/me/caregivers", {})).items,
    /** Only the backend can link a caregiver. */
    deleteCaregiver: (caregiverId: string) =>
      send("delete", "/v1/me/caregivers/{caregiverId}", { path: { caregiverId } }),
    /** Those whose occurrences this user may view or answer. Follow `cursor` until it is null. */
    listPatients: (query: PatientQuery = {}) => send("get", "/v1/me/patients", { query }),

    listMessages: (query: MessageQuery = {}) => send("get", "/v1/me/messages", { query }),
    sendTest: async () => (await send("post", "/v1/me/test", {})).items,
    exportUser: (cursor?: string) => send("get", "/v1/me/export", { query: { cursor } }),
  };
}

/** The same calls for a patient. They fail with status 404 unless the user's link to the patient has `view`. */
export function patientApiOver(patientId: string, send: Send) {
  const path = { patientId };
  return {
    listOccurrences: (query: OccurrenceQuery) =>
      send("get", "/v1/me/patients/{patientId}/occurrences", { path, query }),
    getAdherence: (query: AdherenceQuery) => send("get", "/v1/me/patients/{patientId}/adherence", { path, query }),
  };
}
