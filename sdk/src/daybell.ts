import { Admin } from "./admin.js";
import type { Send } from "./http/send.js";
import { transport } from "./http/transport.js";
import { Occurrences } from "./occurrences.js";
import type { CallOptions, DaybellOptions, EditOptions } from "./options.js";
import { type Items, itemsOf, type Pages, pagesOf } from "./paging.js";
import type * as Api from "./types.js";
import type { Schemas } from "./types.js";

/** For a route that would otherwise create the user. */
const EXISTING_USER = { createUser: false };

/**
 * A backend's client of one deployment. Make one, and share it.
 *
 * Only `createUser` and `admin.importUsers` create a user. For a user who doesn't exist, any other call that would
 * store something fails with status 404.
 */
export class Daybell {
  /** The operator's calls: defaults, broadcasts, templates, reports, imports and pauses. */
  readonly admin: Admin;
  private readonly send: Send;

  constructor(options: DaybellOptions) {
    this.send = transport(options) as Send;
    this.admin = new Admin(this.send);
  }

  // Users

  /** Call it at sign-up. It also brings back an erased id. If the user exists, it patches them. */
  createUser(userId: string, body: Api.UserPatch = {}, options?: CallOptions): Promise<Api.User> {
    return this.send("PATCH /v1/users/{userId}", { path: { userId }, body }, options);
  }

  getUser(userId: string, options?: CallOptions): Promise<Api.User> {
    return this.send("GET /v1/users/{userId}", { path: { userId } }, options);
  }

  /** A field that is left out stays as it is, and null resets it. It never creates the user. */
  patchUser(userId: string, body: Api.UserPatch, options?: EditOptions): Promise<Api.User> {
    const request = { path: { userId }, query: EXISTING_USER, body, ...ifMatch(options) };
    return this.send("PATCH /v1/users/{userId}", request, options);
  }

  /** Erases the user and all of their data. It also succeeds if they are gone already. */
  eraseUser(userId: string, options?: EditOptions): Promise<void> {
    return this.send("DELETE /v1/users/{userId}", { path: { userId }, ...ifMatch(options) }, options);
  }

  /** Everything that is stored about the user. The long lists go on from page to page. */
  exportUser(userId: string, query: Api.CursorQuery = {}, options?: CallOptions): Pages<Schemas["Export"]> {
    return pagesOf(query, (query) => this.send("GET /v1/users/{userId}/export", { path: { userId }, query }, options));
  }

  async listCategories(userId: string, options?: CallOptions): Promise<Api.Category[]> {
    return (await this.send("GET /v1/users/{userId}/categories", { path: { userId } }, options)).items;
  }

  // Devices

  async listDevices(userId: string, options?: CallOptions): Promise<Api.Device[]> {
    return (await this.send("GET /v1/users/{userId}/devices", { path: { userId } }, options)).items;
  }

  /** With `background`, it fails with status 409 unless the device is logged in. */
  putDevice(
    userId: string,
    deviceId: string,
    body: Api.DeviceInput,
    options?: CallOptions & { background?: boolean },
  ): Promise<Api.Device> {
    const request = { path: { userId, deviceId }, query: { ...EXISTING_USER, background: options?.background }, body };
    return this.send("PUT /v1/users/{userId}/devices/{deviceId}", request, options);
  }

  /** Logs the device out. */
  deleteDevice(userId: string, deviceId: string, options?: CallOptions): Promise<void> {
    return this.send("DELETE /v1/users/{userId}/devices/{deviceId}", { path: { userId, deviceId } }, options);
  }

  listAlarms(userId: string, deviceId: string, options?: CallOptions): Promise<Schemas["AlarmList"]> {
    return this.send("GET /v1/users/{userId}/devices/{deviceId}/alarms", { path: { userId, deviceId } }, options);
  }

  /** Records which alarms the device has armed. */
  putAlarms(
    userId: string,
    deviceId: string,
    body: Schemas["ArmedInput"],
    options?: CallOptions,
  ): Promise<Schemas["StaleAlarms"]> {
    return this.send("PUT /v1/users/{userId}/devices/{deviceId}/alarms", { path: { userId, deviceId }, body }, options);
  }

  // Reminders

  async listReminders(userId: string, options?: CallOptions): Promise<Api.Reminder[]> {
    return (await this.send("GET /v1/users/{userId}/reminders", { path: { userId } }, options)).items;
  }

  /** The labels of stored reminders that are damaged. They don't ring, and `listReminders` leaves them out. */
  async listUnreadableReminders(userId: string, options?: CallOptions): Promise<string[]> {
    return (await this.send("GET /v1/users/{userId}/reminders", { path: { userId } }, options)).unreadable;
  }

  getReminder(userId: string, label: string, options?: CallOptions): Promise<Api.Reminder> {
    return this.send("GET /v1/users/{userId}/reminders/{label}", { path: { userId, label } }, options);
  }

  /** Creates or replaces a reminder. */
  putReminder(userId: string, label: string, body: Api.ReminderInput, options?: EditOptions): Promise<Api.Reminder> {
    const request = { path: { userId, label }, query: EXISTING_USER, body, ...ifMatch(options) };
    return this.send("PUT /v1/users/{userId}/reminders/{label}", request, options);
  }

  /** Fails with status 412 if the label is taken, so that it never overwrites the user's edit. */
  createReminder(userId: string, label: string, body: Api.ReminderInput, options?: CallOptions): Promise<Api.Reminder> {
    const ifNew = { header: { "if-none-match": "*" }, repeat: "refused" } as const;
    const request = { path: { userId, label }, query: EXISTING_USER, body, ...ifNew };
    return this.send("PUT /v1/users/{userId}/reminders/{label}", request, options);
  }

  /** A field that is left out stays as it is, and null removes it. That holds inside `schedule` too. */
  patchReminder(userId: string, label: string, body: Api.ReminderPatch, options?: EditOptions): Promise<Api.Reminder> {
    const request = { path: { userId, label }, body, ...ifMatch(options) };
    return this.send("PATCH /v1/users/{userId}/reminders/{label}", request, options);
  }

  /** Makes it follow the default with this label again. */
  resetReminder(userId: string, label: string, options?: EditOptions): Promise<Api.Reminder> {
    const request = { path: { userId, label }, ...ifMatch(options) };
    return this.send("POST /v1/users/{userId}/reminders/{label}/reset", request, options);
  }

  deleteReminder(userId: string, label: string, options?: EditOptions): Promise<void> {
    const request = { path: { userId, label }, ...ifMatch(options) };
    return this.send("DELETE /v1/users/{userId}/reminders/{label}", request, options);
  }

  // Occurrences and answers

  /** What was due on these local dates and what is to come, oldest first. */
  listOccurrences(userId: string, query: Api.OccurrenceQuery, options?: CallOptions): Items<Schemas["OccurrencePage"]> {
    return this.occurrencesOf(userId).listOccurrences(query, options);
  }

  getAdherence(userId: string, query: Api.AdherenceQuery, options?: CallOptions): Promise<Api.Adherence> {
    return this.occurrencesOf(userId).getAdherence(query, options);
  }

  /** Stops the occurrence's pushes, its follow-ups and its escalation. It may be given in advance. */
  markDone(userId: string, answer: Api.Answer, options?: CallOptions): Promise<void> {
    return this.occurrencesOf(userId).markDone(answer, options);
  }

  /** Records that it was deliberately not taken. That stops the same things as `markDone`. */
  markSkipped(userId: string, answer: Api.Answer, options?: CallOptions): Promise<void> {
    return this.occurrencesOf(userId).markSkipped(answer, options);
  }

  /** Undoes either answer. */
  undoDone(userId: string, target: Api.Target, options?: CallOptions): Promise<void> {
    return this.occurrencesOf(userId).undoDone(target, options);
  }

  // Caregivers

  async listCaregivers(userId: string, options?: CallOptions): Promise<Api.Caregiver[]> {
    return (await this.send("GET /v1/users/{userId}/caregivers", { path: { userId } }, options)).items;
  }

  /** Links a caregiver, who must be a user too. */
  putCaregiver(
    userId: string,
    caregiverId: string,
    body: Api.CaregiverInput,
    options?: CallOptions,
  ): Promise<Schemas["CaregiverView"]> {
    const request = { path: { userId, caregiverId }, query: EXISTING_USER, body };
    return this.send("PUT /v1/users/{userId}/caregivers/{caregiverId}", request, options);
  }

  deleteCaregiver(userId: string, caregiverId: string, options?: CallOptions): Promise<void> {
    return this.send("DELETE /v1/users/{userId}/caregivers/{caregiverId}", { path: { userId, caregiverId } }, options);
  }

  /** Those whose occurrences this user may view or answer. */
  listPatients(userId: string, query: Api.PageQuery = {}, options?: CallOptions): Items<Schemas["PatientPage"]> {
    const path = { userId };
    return itemsOf(query, (query) => this.send("GET /v1/users/{userId}/patients", { path, query }, options));
  }

  /** The calls that a caregiver makes for a patient. They fail with status 404 unless the link allows them. */
  forPatient(caregiverId: string, patientId: string): Occurrences {
    return new Occurrences(this.send, "/v1/users/{userId}/patients/{patientId}", { userId: caregiverId, patientId });
  }

  // Notifications and messages

  /** Sends one push, now or at `at`. A repeat with the same `id` sends no second one. */
  putNotification(
    userId: string,
    id: string,
    body: Api.NotificationInput,
    options?: CallOptions,
  ): Promise<Api.Notification> {
    return this.send("PUT /v1/users/{userId}/notifications/{id}", { path: { userId, id }, body }, options);
  }

  /** Cancels whatever of it hasn't been sent. */
  deleteNotification(userId: string, id: string, options?: CallOptions): Promise<void> {
    return this.send("DELETE /v1/users/{userId}/notifications/{id}", { path: { userId, id } }, options);
  }

  /** Newest first. */
  listMessages(userId: string, query: Api.MessageQuery = {}, options?: CallOptions): Items<Schemas["Messages"]> {
    const path = { userId };
    return itemsOf(query, (query) => this.send("GET /v1/users/{userId}/messages", { path, query }, options));
  }

  /** Makes a sent message's occurrence ring again, and returns the message that will ring. */
  snooze(userId: string, messageId: string, minutes: number, options?: CallOptions): Promise<Api.Message> {
    const request = { path: { userId, id: messageId }, body: { minutes } };
    return this.send("POST /v1/users/{userId}/messages/{id}/snooze", request, options);
  }

  /** Records a tap on a push. */
  markOpened(userId: string, messageId: string, options?: CallOptions): Promise<Api.Message> {
    return this.send("POST /v1/users/{userId}/messages/{id}/opened", { path: { userId, id: messageId } }, options);
  }

  /** Pushes to the user's active devices now, and returns a message for each. */
  async sendTest(userId: string, options?: CallOptions): Promise<Api.Message[]> {
    return (await this.send("POST /v1/users/{userId}/test", { path: { userId }, repeat: "doubled" }, options)).items;
  }

  /** Succeeds while the database answers. */
  getHealth(options?: CallOptions): Promise<Schemas["Health"]> {
    return this.send("GET /health", {}, options);
  }

  private occurrencesOf(userId: string): Occurrences {
    return new Occurrences(this.send, "/v1/users/{userId}", { userId });
  }
}

function ifMatch({ etag }: EditOptions = {}) {
  return etag == null ? undefined : ({ header: { "if-match": etag }, repeat: "refused" } as const);
}
