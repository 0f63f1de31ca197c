import * as Notifications from "expo-notifications";

import { withTimeout } from "./timeout.js";

/** The Expo token, for which Expo is asked once a launch and again when the native token changes. */
export class PushToken {
  private native?: string;
  private known?: { native: string; expo: string };

  constructor(private readonly projectId: string | undefined) {}

  read(): Promise<string> {
    return withTimeout("The push service", async () => {
      const devicePushToken = await Notifications.getDevicePushTokenAsync();
      const native: string = devicePushToken.data;
      if (this.known?.native !== native) {
        const { data } = await Notifications.getExpoPushTokenAsync({ projectId: this.projectId, devicePushToken });
        this.known = { native, expo: data };
      }
      return this.known.expo;
    });
  }

  /** Asking for the token fires the listener too, so only a new value counts, or the two would loop. */
  watch(onChange: () => void): void {
    Notifications.addPushTokenListener(({ data }) => {
      if (data === this.native) return;
      this.native = data;
      onChange();
    });
  }

  /** Stops every push to this app. Left on, expo-notifications' own registration would undo that at launch. */
  async release(): Promise<void> {
    this.known = undefined;
    await Notifications.setAutoServerRegistrationEnabledAsync(false);
    await withTimeout("The push service", Notifications.unregisterForNotificationsAsync);
  }
}
