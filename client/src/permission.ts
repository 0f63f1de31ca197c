import * as Notifications from "expo-notifications";

import type { SilencedBy } from "./types.js";

export interface Permission {
  granted: boolean;
  /** Whether the app may still show the prompt. If not, the user has to grant it in the system's settings. */
  canAskAgain: boolean;
}

const { PROVISIONAL, EPHEMERAL } = Notifications.IosAuthorizationStatus;

/**
 * Reads the notification permission. It ignores Expo's own `granted` field, which Android leaves true when
 * notifications are switched off, and iOS sets to false when they are delivered quietly.
 */
export async function readPermission(): Promise<Permission> {
  const { status, ios, canAskAgain } = await Notifications.getPermissionsAsync();
  const granted = status === "granted" || ios?.status === PROVISIONAL || ios?.status === EPHEMERAL;
  return { granted, canAskAgain };
}

/** Returns what keeps an iPhone that shows notifications from playing their sound, if anything. */
export async function readIosSilence(): Promise<SilencedBy | null> {
  const { status, ios } = await Notifications.getPermissionsAsync();
  if (ios?.status === PROVISIONAL) return "provisional_permission";
  return status === "granted" && ios?.allowsSound === false ? "sound_off" : null;
}

export async function promptIfNeeded({ evenIfProvisional = false } = {}): Promise<void> {
  const { granted, canAskAgain } = await readPermission();
  const isNeeded = !granted || (evenIfProvisional && (await readIosSilence()) === "provisional_permission");
  if (isNeeded && canAskAgain) await Notifications.requestPermissionsAsync();
}
