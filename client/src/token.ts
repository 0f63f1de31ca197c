import { isRunningInExpoGo } from "expo";
import * as Application from "expo-application";
import * as Notifications from "expo-notifications";
import { Platform } from "react-native";

import { withTimeout } from "./timeout.js";
import type { NativeToken } from "./types.js";

/** Expo Go on Android gets no pushes, and expo-notifications throws there at any mention of a token. */
export const canGetPushes = () => !(Platform.OS === "android" && isRunningInExpoGo());

/** Provides the token that Apple or Google gave the app, and Expo's token for it. */
export class PushTokens {
  private lastSeen?: string;
  private reading: Promise<unknown> = Promise.resolve();
  private known?: { device: string; expo: string };

  constructor(private readonly projectId: string | undefined) {}

  readDevice(): Promise<Notifications.DevicePushToken> {
    const read = withTimeout("The push service", Notifications.getDevicePushTokenAsync);
    this.reading = read.then(({ data }) => (this.lastSeen = data)).catch(() => undefined);
    return read;
  }

  /** Expo is asked once per launch, and again whenever the device's token changes. */
  async readExpo(devicePushToken: Notifications.DevicePushToken): Promise<string> {
    const device: string = devicePushToken.data;
    if (this.known?.device !== device) {
      const options = { projectId: this.projectId, devicePushToken };
      const { data } = await withTimeout("Expo", () => Notifications.getExpoPushTokenAsync(options));
      this.known = { device, expo: data };
    }
    return this.known.expo;
  }

  /**
   * Calls `onChange` when the device's token changes. Reading the token also fires the listener, so a value that
   * was just read is ignored.
   */
  watch(onChange: () => void): void {
    Notifications.addPushTokenListener(async ({ data }) => {
      await this.reading;
      if (data === this.lastSeen) return;
      this.lastSeen = data;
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

/** Returns the device's token as the API takes it. In Expo Go it is Expo's own app's, which our keys can't reach. */
export async function nativeTokenOf({ data: token }: Notifications.DevicePushToken): Promise<NativeToken | null> {
  if (isRunningInExpoGo()) return null;
  return Platform.OS === "ios" ? { provider: "apns", token, sandbox: await usesSandbox() } : { provider: "fcm", token };
}

/** The provisioning profile names Apple's environment. The App Store's builds and the simulator's have no profile. */
async function usesSandbox(): Promise<boolean> {
  const environment = await Application.getIosPushNotificationServiceEnvironmentAsync();
  if (environment) return environment === "development";
  return (await Application.getIosApplicationReleaseTypeAsync()) === Application.ApplicationReleaseType.SIMULATOR;
}
