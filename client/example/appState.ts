// What the app shows. It is outside React, as the client can report a tap before any screen has been drawn.
import type { Target } from "daybell-client";
import { useSyncExternalStore } from "react";

export const TABS = ["Today", "Care", "Settings"] as const;

interface State {
  tab: (typeof TABS)[number];
  /** The patient whom the tab Care shows. */
  patientId?: string;
  /** An answer for a patient that the server refused. */
  dropped?: Target;
}

let state: State = { tab: "Today" };
const listeners = new Set<() => void>();

export function setAppState(change: Partial<State>): void {
  state = { ...state, ...change };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useAppState = () => useSyncExternalStore(subscribe, () => state);
