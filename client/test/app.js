// The bundle that each launch runs: the client, the example, and every package beneath them.
import { createElement } from "react";

export { Daybell } from "daybell-client";
export { emit } from "./native.js";

export const loadBackgroundTask = () => void require("../example/backgroundTask");

export function renderExample() {
  const { create } = require("react-test-renderer");
  return create(createElement(require("../example/App").default));
}
