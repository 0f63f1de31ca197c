import type { components, paths } from "./schema.js";

type Schemas = components["schemas"];

export type Category = Schemas["CategoryView"];
export type Device = Schemas["DeviceView"];
export type DeviceInput = Schemas["DeviceInput"];
export type Message = Schemas["MessageView"];
export type MessageQuery = NonNullable<paths["/v1/me/messages"]["get"]["parameters"]["query"]>;
export type Problem = Schemas["Problem"];
export type Reminder = Schemas["ReminderView"];
export type ReminderInput = Schemas["ReminderInput"];
export type User = Schemas["UserView"];
export type UserPatch = Schemas["UserPatch"];

/**
 * A user with their access token. Keeping them together means that one user's action can never be sent with another
 * user's token.
 */
export interface Session {
  userId: string;
  accessToken: string;
}

export type Report = (error: unknown) => void;
