import assert from "node:assert/strict";
import { test } from "node:test";
import { parseEvent } from "daybell-sdk";

const COMMON = { id: "1", at: "2027-01-15T08:00:00Z", userId: "rosa" };
const DETAIL = {
  ...COMMON,
  type: "occurrence.unanswered",
  label: "pill",
  localDate: "2027-01-15",
  slot: "08:00",
  caregivers: 0,
};
const envelope = (detail) => ({ source: "daybell", "detail-type": detail?.type, detail });

test("an envelope may be an object, text or bytes, and a new field is kept", () => {
  const detail = { ...DETAIL, added: "é" };
  const text = JSON.stringify(envelope(detail));
  for (const form of [envelope(detail), text, Buffer.from(text), new TextEncoder().encode(text).buffer]) {
    assert.deepEqual(parseEvent(form), detail);
  }
});

test("a type from a later release is unknown, and keeps its detail", () => {
  for (const type of ["dose.refilled", "constructor"]) {
    const detail = { ...COMMON, type, pills: 30 };
    assert.deepEqual(parseEvent(envelope(detail)), { ...COMMON, type: "unknown", detail });
  }
});

test("anything else is refused with the cause", () => {
  for (const [value, message] of [
    [undefined, /envelope must be an object, and is undefined/],
    ["null", /and is null/],
    ["{", /isn't JSON/],
    [DETAIL, /no EventBridge envelope/],
    [{ ...envelope(DETAIL), source: "aws.s3" }, /source "daybell"/],
    [envelope(undefined), /detail must be an object/],
    [envelope({ ...DETAIL, userId: { $ne: null } }), /userId is missing, or of the wrong type/],
    [envelope({ ...DETAIL, slot: undefined }), /slot is missing/],
    [envelope({ ...DETAIL, caregivers: "1" }), /caregivers is missing/],
    [envelope({ ...COMMON, type: "user.changed", fields: "enabled" }), /fields is missing/],
  ]) {
    assert.throws(() => parseEvent(value), { name: "InvalidEventError", message });
  }
});
