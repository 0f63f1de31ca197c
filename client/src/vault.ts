// What must not travel in a backup to another phone: the device id, and the token that a late logout needs.
import * as SecureStore from "expo-secure-store";

const DEVICE_ID = "daybell.deviceId";
// A button can be pressed on the lock screen.
const OPTIONS = { keychainAccessible: SecureStore.AFTER_FIRST_UNLOCK_THIS_DEVICE_ONLY };

/** An id only has to differ from the same user's others: it is no secret. */
export function randomId(): string {
  return Array.from({ length: 24 }, () => Math.floor(Math.random() * 36).toString(36)).join("");
}

export async function readDeviceId(): Promise<string> {
  const known = await SecureStore.getItemAsync(DEVICE_ID, OPTIONS);
  if (known) return known;
  const fresh = randomId();
  await SecureStore.setItemAsync(DEVICE_ID, fresh, OPTIONS);
  return fresh;
}

const keyOf = (logoutId: string) => `daybell.logout.${logoutId}`;

/** The access token that a user had as they logged out. */
export const partingToken = {
  read: (logoutId: string) => SecureStore.getItemAsync(keyOf(logoutId), OPTIONS),
  keep: (logoutId: string, token: string) => SecureStore.setItemAsync(keyOf(logoutId), token, OPTIONS),
  forget: (logoutId: string) => SecureStore.deleteItemAsync(keyOf(logoutId), OPTIONS),
};
