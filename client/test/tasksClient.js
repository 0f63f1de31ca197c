// The client that the example's background tasks call: the one that a test has launched, or else the example's own.
export const daybell = globalThis.launchedClient ?? require("../example/daybell").daybell;
