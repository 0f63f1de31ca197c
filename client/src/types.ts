import type { components, paths } from "./schema.js";

type Schemas = components["schemas"];

/** A JSON Merge Patch: any field may be left out or null, and an object is patched in turn. */
type Patch<T> = T extends unknown[] ? T : T extends object ? { [K in keyof T]?: Patch<T[K]> | null } : T;

export type Adherence = Schemas["Adherence"];
export type AdherenceQuery = paths["/v1/me/adherence"]["get"]["parameters"]["query"];
export type AlarmList =
  paths["/v1/me/devices/{deviceId}/alarms"]["get"]["responses"][200]["content"]["application/json"];
export type Caregiver = Schemas["LinkedCaregiverView"];
export type Category = Schemas["CategoryView"];
export type Device = Schemas["DeviceView"];
export type DeviceInput = Schemas["DeviceInput"];
/** One amount, or a list of which the first match counts. */
export type Dose = string | DoseEntry[];
export type DoseEntry = Schemas["DoseEntryInput"];
export type Message = Schemas["MessageView"];
export type MessageQuery = NonNullable<paths["/v1/me/messages"]["get"]["parameters"]["query"]>;
export type NativeToken = Schemas["NativeInput"];
export type Occurrence = Schemas["OccurrenceView"];
export type OccurrenceQuery = paths["/v1/me/occurrences"]["get"]["parameters"]["query"];
/** Someone whom the user cares for. */
export type Patient = Schemas["PatientView"];
export type PatientQuery = NonNullable<paths["/v1/me/patients"]["get"]["parameters"]["query"]>;
/** One pause of a reminder. Its `pause` is one of these, or a list. */
export type Pause = Schemas["PauseDates"];
export type Problem = Schemas["Problem"];
export type Reminder = Schemas["ReminderView"];
export type ReminderInput = Schemas["ReminderInput"];
export type ReminderPatch = Omit<Schemas["ReminderPatch"], "schedule" | "pause" | "followUp"> & {
  schedule?: Patch<Schedule>;
  followUp?: Patch<Schemas["FollowUpInput"]> | null;
  pause?: Patch<Pause> | Pause[] | null;
};
export type Schedule = Schemas["ScheduleInput"];
/** Why the phone shows reminders without a sound. */
export type SilencedBy = NonNullable<Device["silencedBy"]>;
export type User = Schemas["UserView"];
export type UserPatch = Schemas["UserPatch"];
export type UserPause = Schemas["UserPause"];

/** Identifies one occurrence of a reminder or, without `slot`, all of its occurrences on that local date. */
export interface Mark {
  /** A reminder's label, or a group's name. */
  label: string;
  localDate: string;
  slot?: string;
}

/** What an answer or an undo is for. */
export interface Target extends Mark {
  /** With a group's name: the labels of the reminders to leave as they are. */
  except?: string[];
}

/**
 * A user with their access token. Keeping them together means that one user's action can never be sent with another
 * user's token.
 */
export interface Session {
  userId: string;
  accessToken: string;
}

export type Report = (error: unknown) => void;
