import { getCalendars, getLocales } from "expo-localization";
import { Platform } from "react-native";

import { apiOver } from "./api.js";
import { createButtons } from "./buttons.js";
import { Channels } from "./channels.js";
import { isLoggedOut } from "./errors.js";
import { type Send, sender, type Server } from "./http.js";
import type { Options } from "./options.js";
import { promptIfNeeded, readIosSilence, readPermission } from "./permission.js";
import type { State, Store } from "./store.js";
import { nativeTokenOf, type PushTokens } from "./token.js";
import type { DeviceInput, Report, Session, SilencedBy } from "./types.js";

type Tokens = Pick<State, "token" | "native">;
type DeviceDetails = Omit<DeviceInput, keyof Tokens>;

const summaryOf = (userId: string, native: Tokens["native"], details: DeviceDetails) =>
  JSON.stringify([userId, native, details]);

/** Tells the server about this device. */
export class Registration {
  mayPrompt = false;
  private lastDetails?: string;
  private readonly channels: Channels;

  constructor(
    private readonly options: Options,
    private readonly server: Server,
    private readonly store: Store,
    private readonly tokens: PushTokens,
    private readonly report: Report,
  ) {
    this.channels = new Channels(options, store);
  }

  /**
   * Registers again if the token or a detail has changed, and otherwise makes no request. It never prompts, and the
   * server refuses it for a device that was logged out or erased. Returns whether the device is registered.
   */
  async renew(session: Session): Promise<boolean> {
    const { reported, native: lastNative } = await this.store.read();
    // The token was given up. Asking for it would bring an iPhone's back, with the previous user's pushes.
    if (reported?.accepted === false && lastNative === null) return false;
    const native = await this.tokens.readDevice().then(nativeTokenOf, () => lastNative);
    if (reported?.summary !== summaryOf(session.userId, native, await this.readDetails())) {
      await this.register(session, { background: true });
    }
    const accepted = (await this.store.read()).reported?.accepted ?? false;
    if (accepted) await this.channels.deleteReplaced().catch(this.report);
    else await this.releaseIfAnothersToo(session.userId);
    return accepted;
  }

  /**
   * Creates the channels, asks for permission and registers the tokens. The channels come first because Android 13
   * shows no prompt until one exists.
   *
   * A registration replaces both tokens on the server. So if one can't be had, the last one is sent in its place,
   * which also lets a new zone through, and the failure is thrown afterwards to be retried.
   */
  async register({ userId, accessToken }: Session, { background = false } = {}): Promise<void> {
    const send = sender(this.server, async () => accessToken);
    const categories = await apiOver(send).listCategories();
    await this.channels.create(categories);
    await createButtons(categories, this.options);
    // Prompt only once per install. Android would show the prompt again, and treat a second refusal as final.
    if (!background && this.mayPrompt && !(await this.store.read()).askedPermission) await this.prompt();

    let { token, native } = await this.store.read();
    try {
      const device = await this.tokens.readDevice();
      native = await nativeTokenOf(device);
      token = this.options.useExpo === false ? null : await this.tokens.readExpo(device);
    } catch (error) {
      if (token || (native && !(await this.mayLoseExpoToken(send)))) {
        await this.put(userId, { token, native }, background, send);
      }
      throw error;
    }
    const reported = await this.put(userId, { token, native }, background, send);
    await this.store.update(() => ({ reported }));
  }

  async silencedBy(): Promise<SilencedBy | null> {
    return (await this.channels.isUrgentOneSilent()) ? "sound_off" : readIosSilence();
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
    await this.release({ reported: null });
  }

  /** After a change of user without a network, the new user can't take the token over from the background. */
  private async releaseIfAnothersToo(userId: string): Promise<void> {
    if ((await this.store.read()).owners.some((id) => id !== userId)) await this.release();
  }

  private async release(also: Partial<State> = {}): Promise<void> {
    await this.tokens.release();
    await this.store.update(() => ({ owners: [], token: null, native: null, ...also }));
  }

  async prompt(options?: { evenIfProvisional: boolean }): Promise<void> {
    await promptIfNeeded(options);
    await this.store.update(() => ({ askedPermission: true }));
  }

  /** Whether the server may hold an Expo token for this device that the phone has forgotten, as after a reinstall. */
  private async mayLoseExpoToken(send: Send): Promise<boolean> {
    const { deviceId, native: lastRegistered } = await this.store.read();
    if (lastRegistered) return false;
    return (await apiOver(send).listDevices()).some((device) => device.deviceId === deviceId && device.active);
  }

  /**
   * Registers the tokens for the user. The user is added to `owners` before the request, because it may succeed even
   * if no response arrives. The server takes the tokens from all others, but one that is missing here stays theirs.
   */
  private async put(userId: string, tokens: Tokens, background: boolean, send: Send): Promise<State["reported"]> {
    await this.store.update(({ owners }) => ({ ...tokens, reported: null, owners: [...new Set([...owners, userId])] }));
    const { deviceId } = await this.store.read();
    const details = await this.readDetails();
    const body = { token: tokens.token ?? undefined, native: tokens.native ?? undefined, ...details };
    const summary = summaryOf(userId, tokens.native, details);
    try {
      const query = background ? { background } : {};
      await send("put", "/v1/me/devices/{deviceId}", { path: { deviceId }, query, body });
    } catch (error) {
      if (isLoggedOut(error)) return { summary, accepted: false };
      throw error;
    }
    if (tokens.token || this.options.useExpo === false) await this.store.update(() => ({ owners: [userId] }));
    await this.channels.deleteReplaced().catch(this.report);
    return { summary, accepted: true };
  }

  private async readDetails(): Promise<DeviceDetails> {
    const details: DeviceDetails = {
      platform: Platform.OS === "ios" ? "ios" : "android",
      timezone: getCalendars()[0]?.timeZone,
      locale: this.options.getLocale?.() ?? getLocales()[0]?.languageTag,
      permission: (await readPermission()).granted ? "granted" : "denied",
      silencedBy: (await this.silencedBy()) ?? undefined,
      ...(await this.channels.describe()),
    };
    this.lastDetails = JSON.stringify(details);
    return details;
  }
}
