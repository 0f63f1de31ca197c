import AsyncStorage from "@react-native-async-storage/async-storage";

import type { Entry } from "./actions.js";
import type { Alarm } from "./alarms/alarm.js";
import type { NativeToken, Report } from "./types.js";
import { ownersCopy, readDeviceId } from "./vault.js";

const KEY = "daybell.state.v1";

export interface State {
  deviceId: string;
  /** The logged-in user. It is stored so that a press can be attributed to them even offline. */
  userId: string | null;
  /** The users whose reminders the server may still be sending to this phone. */
  owners: string[];
  /** The last Expo token, for when Expo can't be reached. */
  token: string | null;
  /** The last native token, for when Apple or Google can't be reached. */
  native: NativeToken | null;
  askedPermission: boolean;
  /** By category: the id of its Android channel. */
  channels: Record<string, string>;
  /** The ids of the urgent categories' channels. */
  urgentChannels: string[];
  /** What the last registration said, and whether the server took it. Null if it had no answer or lacked a token. */
  reported: { summary: string; accepted: boolean } | null;
  outbox: Entry[];
  /** When the server last confirmed an answer of the user's own, by the phone's clock. */
  answerSentAt?: number;
  /** The most recent presses, kept to detect those that the system reports more than once. */
  handled: string[];
  /** The alarms that this phone holds or has rung lately, and whose they are. */
  alarms?: { userId: string; held: Alarm[] };
  /** The number of the last report of armed alarms, and whether the server has confirmed that there are none. */
  arming?: { sequence: number; isEmpty: boolean };
}

/** Stores the state that has to survive a restart. It is one record, so that each change is atomic. */
export class Store {
  private loading?: Promise<State>;
  private saving: Promise<void> = Promise.resolve();
  private copiedOwners?: string;

  constructor(private readonly report: Report) {}

  read(): Promise<Readonly<State>> {
    return (this.loading ??= this.load().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    }));
  }

  /**
   * Applies a change and saves it. If saving fails, as on a full disk, the error is reported and not thrown, and
   * the change stays in memory for as long as the app runs.
   */
  async update(change: (state: Readonly<State>) => Partial<State>): Promise<void> {
    const state = await this.read();
    const text = JSON.stringify(Object.assign(state, change(state)));
    const { owners } = state;
    await (this.saving = this.saving.then(() => this.save(text, owners)).catch(this.report));
  }

  private async save(text: string, owners: string[]): Promise<void> {
    await AsyncStorage.setItem(KEY, text);
    if (JSON.stringify(owners) === this.copiedOwners) return;
    await ownersCopy.write(owners);
    this.copiedOwners = JSON.stringify(owners);
  }

  /**
   * Loads the state. A record with another device id was restored from another phone's backup, so it is ignored:
   * its token and its actions belong to that phone. After a reinstall on iOS, only the id and the owners are left.
   */
  private async load(): Promise<State> {
    const deviceId = await readDeviceId();
    const stored = this.parse(await AsyncStorage.getItem(KEY));
    const known = stored?.deviceId === deviceId ? stored : { owners: await ownersCopy.read() };
    const blank = { userId: null, token: null, native: null, askedPermission: false, reported: null };
    return { deviceId, ...blank, channels: {}, urgentChannels: [], owners: [], outbox: [], handled: [], ...known };
  }

  private parse(text: string | null): Partial<State> | null {
    try {
      return JSON.parse(text ?? "null");
    } catch (cause) {
      this.report(new Error("Daybell's stored state is damaged, and starts afresh", { cause }));
      return null;
    }
  }
}
