import * as Notifications from "expo-notifications";

import { withTimeout } from "./timeout.js";

/** Provides the Expo push token. Expo is asked once per launch, and again whenever the native token changes. */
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

  /**
   * Calls `onChange` when the native token changes. Reading the token also fires the listener, so an unchanged
   * value is ignored to avoid an endless loop.
   */
  watch(onChange: () => void): void {
    Notifications.addPushTokenListener(({ data }) => {
      if (data === this.native) return;
      this.native = data;
      onChange();
    });
  }

  /**
   * Unregisters the app from all pushes. It also turns off the automatic registration of expo-notifications, which
   * would otherwise register the app again at the next launch.
   */
  async release(): Promise<void> {
    this.known = undefined;
    await Notifications.setAutoServerRegistrationEnabledAsync(false);
    await withTimeout("The push service", Notifications.unregisterForNotificationsAsync);
  }
}
