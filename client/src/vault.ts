// Secure storage for what a backup must not copy to another phone: the device id, its owners, and the access
// token that is saved to send a logout later. On iOS it outlives a reinstall.
import * as SecureStore from "expo-secure-store";

const DEVICE_ID = "daybell.deviceId";
const OWNERS = "daybell.owners";
// The values must be readable while the phone is locked, because a button can be pressed on the lock screen.
const OPTIONS = { keychainAccessible: SecureStore.AFTER_FIRST_UNLOCK_THIS_DEVICE_ONLY };

/** Returns a random id. Math.random is enough: an id isn't secret, and only has to be unique for one user. */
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

/** Stores a copy of the state's `owners`, since the server goes on sending to them after the app is deleted. */
export const ownersCopy = {
  read: async (): Promise<string[]> => JSON.parse((await SecureStore.getItemAsync(OWNERS, OPTIONS)) ?? "[]"),
  write: (owners: string[]) =>
    owners.length > 0
      ? SecureStore.setItemAsync(OWNERS, JSON.stringify(owners), OPTIONS)
      : SecureStore.deleteItemAsync(OWNERS, OPTIONS),
};

const keyOf = (logoutId: string) => `daybell.logout.${logoutId}`;

/** Stores the access token that a user had when they logged out, until the logout has reached the server. */
export const partingToken = {
  read: (logoutId: string) => SecureStore.getItemAsync(keyOf(logoutId), OPTIONS),
  keep: (logoutId: string, token: string) => SecureStore.setItemAsync(keyOf(logoutId), token, OPTIONS),
  forget: (logoutId: string) => SecureStore.deleteItemAsync(keyOf(logoutId), OPTIONS),
};
