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

type Circumstances = Omit<DeviceInput, "token">;

/** Tells the server about this device. */
export class Registration {
  mayPrompt = false;
  private seen?: string;

  constructor(
    private readonly options: Options,
    private readonly store: Store,
    private readonly token: PushToken,
  ) {}

  /** Channels come first: Android 13 shows no prompt without one, and may lose a push to one that it lacks. */
  async register({ userId, accessToken }: Session): Promise<void> {
    const send = sender(this.options.baseUrl, async () => accessToken);
    await createChannels(await apiOver(send).listCategories(), this.options);
    // Once an install: Android would show the prompt a second time, and take that refusal as final.
    if (this.mayPrompt && !(await this.store.read()).askedPermission) await this.prompt();
    const token = await this.token.read().catch(async (error: unknown) => {
      // A new zone shouldn't have to wait for Expo.
      const { token: last } = await this.store.read();
      if (last) await this.put(userId, last, send);
      throw error;
    });
    await this.put(userId, token, send);
  }

  async hasChanged(): Promise<boolean> {
    const before = this.seen;
    await this.look();
    return this.seen !== before;
  }

  /** With nobody logged in and a logout unconfirmed, giving up the token is what stops that user's pushes. */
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

  /** A request that gets no answer may have worked. One that worked takes the token from every other user. */
  private async put(userId: string, token: string, send: Send): Promise<void> {
    const { deviceId } = await this.store.read();
    await this.store.update(({ owners }) => ({ token, owners: [...new Set([...owners, userId])] }));
    await send("put", "/v1/me/devices/{deviceId}", { path: { deviceId }, body: { token, ...(await this.look()) } });
    await this.store.update(() => ({ owners: [userId] }));
  }

  private async look(): Promise<Circumstances> {
    const circumstances: Circumstances = {
      platform: Platform.OS === "ios" ? "ios" : "android",
      timezone: getCalendars()[0]?.timeZone,
      locale: this.options.getLocale?.() ?? getLocales()[0]?.languageTag,
      permission: (await readPermission()).granted ? "granted" : "denied",
    };
    this.seen = JSON.stringify(circumstances);
    return circumstances;
  }
}
