import AsyncStorage from "@react-native-async-storage/async-storage";

import type { Entry } from "./actions.js";
import type { Report } from "./types.js";
import { readDeviceId } from "./vault.js";

const KEY = "daybell.state.v1";

export interface State {
  deviceId: string;
  /** Who is logged in, and so whose a press is, even offline. */
  userId: string | null;
  /** Whose reminders the server may be sending to this phone. */
  owners: string[];
  /** The last Expo token, for when Expo can't be reached. */
  token: string | null;
  askedPermission: boolean;
  outbox: Entry[];
  /** The latest presses, since the system reports some more than once. */
  handled: string[];
}

/** Everything that outlives the process, in one record, so that a change is stored whole or not at all. */
export class Store {
  private loading?: Promise<State>;
  private saving: Promise<void> = Promise.resolve();

  constructor(private readonly report: Report) {}

  read(): Promise<Readonly<State>> {
    return (this.loading ??= this.load().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    }));
  }

  /** A full disk is only reported: the change still holds for as long as the app runs. */
  async update(change: (state: Readonly<State>) => Partial<State>): Promise<void> {
    const state = await this.read();
    const text = JSON.stringify(Object.assign(state, change(state)));
    await (this.saving = this.saving.then(() => AsyncStorage.setItem(KEY, text)).catch(this.report));
  }

  /** A record with another device's id came from a backup: its token and its actions are that phone's. */
  private async load(): Promise<State> {
    const deviceId = await readDeviceId();
    const stored = this.parse(await AsyncStorage.getItem(KEY));
    const blank = { userId: null, owners: [], token: null, askedPermission: false, outbox: [], handled: [] };
    return { deviceId, ...blank, ...(stored?.deviceId === deviceId ? stored : {}) };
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
