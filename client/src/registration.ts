import { getCalendars, getLocales } from "expo-localization";
import { Platform } from "react-native";

import { apiOver } from "./api.js";
import { createChannels } from "./channels.js";
import { type Send, sender } from "./http.js";
import type { Options } from "./options.js";
import { promptIfNeeded, readPermission } from "./permission.js";
import type { Store } from "./store.js";
import type { PushToken } from "./token.js";
import type { DeviceInput, Session } from "./types.js";

type DeviceDetails = Omit<DeviceInput, "token">;

/** Tells the server about this device. */
export class Registration {
  mayPrompt = false;
  private lastDetails?: string;

  constructor(
    private readonly options: Options,
    private readonly store: Store,
    private readonly token: PushToken,
  ) {}

  /**
   * Creates the channels, asks for permission and registers the token. The channels come first because Android 13
   * shows no prompt until one exists, and may drop a push whose channel doesn't exist.
   */
  async register({ userId, accessToken }: Session): Promise<void> {
    const send = sender(this.options.baseUrl, async () => accessToken);
    await createChannels(await apiOver(send).listCategories(), this.options);
    // Prompt only once per install. Android would show the prompt again, and treat a second refusal as final.
    if (this.mayPrompt && !(await this.store.read()).askedPermission) await this.prompt();
    const token = await this.token.read().catch(async (error: unknown) => {
      // If Expo can't be reached, register with the last token, so that a new zone still reaches the server.
      const { token: last } = await this.store.read();
      if (last) await this.put(userId, last, send);
      throw error;
    });
    await this.put(userId, token, send);
  }

  async hasChanged(): Promise<boolean> {
    const before = this.lastDetails;
    await this.readDetails();
    return this.lastDetails !== before;
  }

  /**
   * Gives up the push token if nobody is logged in and the server hasn't confirmed a logout. That is then the only
   * way to stop the previous user's pushes from reaching this phone.
   */
  async releaseIfAbandoned(): Promise<void> {
    const { userId, owners } = await this.store.read();
    if (userId !== null || owners.length === 0) return;
    await this.token.release();
    await this.store.update(() => ({ owners: [], token: null }));
  }

  async prompt(): Promise<void> {
    await promptIfNeeded();
    await this.store.update(() => ({ askedPermission: true }));
  }

  /**
   * Registers the token for the user. The user is added to `owners` before the request, because it may succeed even
   * if no response arrives. After a success they are the only owner, as the server takes the token from all others.
   */
  private async put(userId: string, token: string, send: Send): Promise<void> {
    const { deviceId } = await this.store.read();
    await this.store.update(({ owners }) => ({ token, owners: [...new Set([...owners, userId])] }));
    const body = { token, ...(await this.readDetails()) };
    await send("put", "/v1/me/devices/{deviceId}", { path: { deviceId }, body });
    await this.store.update(() => ({ owners: [userId] }));
  }

  private async readDetails(): Promise<DeviceDetails> {
    const details: DeviceDetails = {
      platform: Platform.OS === "ios" ? "ios" : "android",
      timezone: getCalendars()[0]?.timeZone,
      locale: this.options.getLocale?.() ?? getLocales()[0]?.languageTag,
      permission: (await readPermission()).granted ? "granted" : "denied",
    };
    this.lastDetails = JSON.stringify(details);
    return details;
  }
}
