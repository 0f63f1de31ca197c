import * as Notifications from "expo-notifications";

export interface Permission {
  granted: boolean;
  /** When false, only the system's settings can grant it. */
  canAskAgain: boolean;
}

const { PROVISIONAL, EPHEMERAL } = Notifications.IosAuthorizationStatus;

/** `granted` misleads: Android leaves it true with notifications switched off, and iOS false for quiet ones. */
export async function readPermission(): Promise<Permission> {
  const { status, ios, canAskAgain } = await Notifications.getPermissionsAsync();
  const granted = status === "granted" || ios?.status === PROVISIONAL || ios?.status === EPHEMERAL;
  return { granted, canAskAgain };
}

export async function promptIfNeeded(): Promise<void> {
  const { granted, canAskAgain } = await readPermission();
  if (!granted && canAskAgain) await Notifications.requestPermissionsAsync();
}
