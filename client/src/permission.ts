import * as Notifications from "expo-notifications";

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

export async function promptIfNeeded(): Promise<void> {
  const { granted, canAskAgain } = await readPermission();
  if (!granted && canAskAgain) await Notifications.requestPermissionsAsync();
}
