export type { Answer } from "./actions.js";
export type { AlarmStatus } from "./alarms/alarms.js";
export type { Api, PatientApi } from "./api.js";
export { Daybell, type ForPatient, type Status } from "./daybell.js";
export { ApiError, InvalidCallError, PatientAnswerError } from "./errors.js";
export type { IntakeReminder } from "./intake.js";
export type { Options } from "./options.js";
export type { Permission } from "./permission.js";
export { type AlarmMark, type Push, pushOf } from "./push.js";
export type {
  Adherence,
  AdherenceQuery,
  Caregiver,
  Category,
  Device,
  Dose,
  DoseEntry,
  Mark,
  Message,
  MessageQuery,
  Occurrence,
  OccurrenceQuery,
  Patient,
  PatientQuery,
  Pause,
  Problem,
  Reminder,
  ReminderInput,
  ReminderPatch,
  Schedule,
  Session,
  SilencedBy,
  Target,
  User,
  UserPatch,
  UserPause,
} from "./types.js";
