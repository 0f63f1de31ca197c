import type { components, paths } from "./schema.js";

/** Every schema of the OpenAPI document by its name, for those that have no name below. */
export type Schemas = components["schemas"];

/** A JSON Merge Patch: any field may be left out or null, and an object is patched in turn. */
type Patch<T> = T extends unknown[] ? T : T extends object ? { [K in keyof T]?: Patch<T[K]> | null } : T;
type Query<Path extends keyof paths> = paths[Path] extends { get: { parameters: { query?: infer T } } }
  ? NonNullable<T>
  : never;

export type Problem = Schemas["Problem"];

export type User = Schemas["UserView"];
export type UserPatch = Schemas["UserPatch"];
export type Category = Schemas["CategoryView"];
export type Device = Schemas["DeviceView"];
export type DeviceInput = Schemas["DeviceInput"];
export type Reminder = Schemas["ReminderView"];
export type ReminderInput = Schemas["ReminderInput"];
export type ReminderPatch = Omit<Schemas["ReminderPatch"], NestedField> & Patch<Pick<ReminderInput, NestedField>>;
type NestedField = "schedule" | "pause" | "followUp" | "backOff";
export type Schedule = Schemas["ScheduleInput"];
export type Occurrence = Schemas["OccurrenceView"];
export type Adherence = Schemas["Adherence"];
export type Caregiver = Schemas["LinkedCaregiverView"];
export type CaregiverInput = Schemas["CaregiverInput"];
export type Patient = Schemas["PatientView"];
export type Notification = Schemas["NotificationView"];
export type NotificationInput = Schemas["NotificationInput"];
export type Message = Schemas["MessageView"];

export type Default = Schemas["DefaultView"];
export type DefaultInput = Schemas["DefaultInput"];
export type Broadcast = Schemas["BroadcastView"];
export type BroadcastInput = Schemas["BroadcastInput"];
export type Template = Schemas["StoredTemplate"];

export type PageQuery = Query<"/v1/admin/users">;
export type OccurrenceQuery = Query<"/v1/users/{userId}/occurrences">;
export type AdherenceQuery = Query<"/v1/users/{userId}/adherence">;
export type MessageQuery = Query<"/v1/users/{userId}/messages">;
export type StatusQuery = Query<"/v1/admin/status">;
export type ReportQuery = Query<"/v1/admin/report">;
export type LowAdherenceQuery = Query<"/v1/admin/adherence">;
export type ForecastQuery = Query<"/v1/admin/forecast">;
export type PreviewQuery = Query<"/v1/admin/defaults/{label}/deletion-preview">;
export type CursorQuery = Pick<PageQuery, "cursor">;

/** What an answer or an undo is for. An occurrence, or an event about one, will do. */
export interface Target {
  /** A reminder's label, or a group's name. */
  label: string;
  localDate: string;
  /** Without it: all of the reminder's occurrences on that local date. */
  slot?: string;
  /** With a group's name: the labels of the reminders to leave as they are. */
  except?: string[];
  /** When the user gave the answer or the undo; now by default. Of two, the one that was given last counts. */
  givenAt?: Date | string;
}

export interface Answer extends Target {
  /** When it was taken or skipped; `givenAt` by default. */
  at?: Date | string;
}
