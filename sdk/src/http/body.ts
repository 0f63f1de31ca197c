// Makes the body of a request, and refuses what JSON would turn into something else.
import { types } from "node:util";
import { InvalidCallError } from "../errors.js";

/** JSON writes NaN and an invalid Date as null, which would remove a field or mean now. */
export function bodyOf(json: unknown): string | undefined {
  return JSON.stringify(json, function (this: Record<string, unknown>, name, value) {
    if (value === null && types.isDate(this[name])) throw new InvalidCallError(`${name} is an invalid Date`);
    if (typeof value === "number" && !Number.isFinite(value)) throw new InvalidCallError(`${name} is ${value}`);
    return value;
  });
}
