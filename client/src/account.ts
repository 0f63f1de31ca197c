import type { Action } from "./actions.js";
import type { Alarms } from "./alarms/alarms.js";
import { InvalidCallError } from "./errors.js";
import { isInFront } from "./front.js";
import type { Options } from "./options.js";
import { entryOf, type Outbox } from "./outbox.js";
import type { Store } from "./store.js";
import { withTimeout } from "./timeout.js";
import { dismissPushes } from "./tray.js";
import type { Report, Session } from "./types.js";
import { partingToken } from "./vault.js";

/** Tracks which user is logged in on this device. */
export class Account {
  /**
   * Whether the device should be logged in. It is false after a logout even while the app still has its session,
   * because otherwise the next sync would log in again.
   */
  wanted = false;
  private lastSession: Session | null = null;

  constructor(
    private readonly getSession: Options["getSession"],
    private readonly store: Store,
    private readonly outbox: Outbox,
    private readonly alarms: Alarms,
    private readonly report: Report,
  ) {}

  async session(): Promise<Session | null> {
    const session = await withTimeout("getSession", async () => this.getSession());
    this.lastSession = session ?? this.lastSession;
    return session;
  }

  async requireSession(): Promise<Session> {
    const session = await this.session();
    if (!session) throw new InvalidCallError("nobody is signed in");
    return session;
  }

  /** Only an app in front takes back an unsent logout. The server sees to that for one that was sent. */
  async logIn({ userId }: Session): Promise<void> {
    const { userId: before } = await this.store.read();
    const staysOut = !isInFront() && (await this.outbox.logoutOf(userId)) !== undefined;
    const isWanted = () => this.wanted && !staysOut;
    if (isWanted()) await this.outbox.cancelLogout(userId);
    if (before === userId) return;
    await this.store.update(() => (isWanted() ? { userId } : {}));
    if (before !== null) await this.clearPhone();
  }

  /**
   * Logs out locally and queues the request to the server. The logout is stored before waiting for the session,
   * because getting a session can take a long time offline.
   */
  async logOut(): Promise<void> {
    this.wanted = false;
    const refreshed = this.session().catch(this.report);
    const known = this.lastSession;
    const { userId, deviceId } = await this.store.read();
    if (userId === null) return;
    const logout = entryOf(userId, { kind: "logout", deviceId });
    await this.store.update(({ outbox }) => ({ userId: null, reported: null, outbox: [...outbox, logout] }));
    await this.clearPhone();
    const parting = [await refreshed, known].find((session) => session?.userId === userId);
    if (parting && (await this.outbox.entriesOf(userId)).includes(logout)) {
      await partingToken.keep(logout.id, parting.accessToken).catch(this.report);
    }
  }

  /** Drops all local state of a user who was erased. No logout is queued, as the server has no device left. */
  async forget({ userId }: Session): Promise<void> {
    this.wanted = false;
    for (const entry of await this.outbox.entriesOf(userId)) await this.outbox.remove(entry);
    const others = (owners: string[]) => owners.filter((id) => id !== userId);
    await this.store.update(({ owners }) => ({ userId: null, reported: null, owners: others(owners) }));
    await this.clearPhone();
  }

  /**
   * Adds an action to the outbox. The current session decides whose action it is, and the stored user is only a
   * fallback, because the app may have switched users since the last sync.
   */
  async enqueue(action: Action): Promise<void> {
    const session = await this.session().catch(() => null);
    const userId = session?.userId ?? (await this.store.read()).userId;
    if (userId === null) throw new InvalidCallError("nobody is signed in");
    await this.store.update(({ outbox }) => ({ outbox: [...outbox, entryOf(userId, action)] }));
  }

  /** Removes all that would still ring or show for the user who has left. */
  private async clearPhone(): Promise<void> {
    await this.alarms.cancelAll();
    await dismissPushes().catch(this.report);
  }
}
