import { inspect, types } from "node:util";
import { InvalidCallError } from "./errors.js";

/** Returns an instant as text. In JSON an invalid Date would become null, which means now. */
export function instant(name: string, value?: Date | string): string | undefined {
  if (typeof value === "string" || value == null) return value;
  if (!types.isDate(value)) throw new InvalidCallError(`${name} must be a Date or a string, and is ${inspect(value)}`);
  if (Number.isNaN(value.getTime())) throw new InvalidCallError(`${name} is an invalid Date`);
  return value.toISOString();
}
