export type { Admin } from "./admin.js";
export { Daybell } from "./daybell.js";
export {
  ApiError,
  ConnectionError,
  DaybellError,
  InvalidCallError,
  InvalidEventError,
  RequestError,
} from "./errors.js";
export { parseEvent } from "./events.js";
export type { DaybellEvent, Envelope, EventOf, EventType, UnknownEvent } from "./events.js";
export type { Occurrences } from "./occurrences.js";
export type { CallOptions, Credentials, DaybellOptions, EditOptions } from "./options.js";
export type { Items, Pages } from "./paging.js";
export * from "./types.js";
