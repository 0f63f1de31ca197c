import { type Action, type Entry, perform } from "./actions.js";
import { ApiError, isFinal } from "./errors.js";
import { type Send, sender } from "./http.js";
import type { Store } from "./store.js";
import { dismissAnsweredByTag } from "./tray.js";
import type { Report, Session } from "./types.js";
import { partingToken, randomId } from "./vault.js";

const MAX_AGE_MS = 7 * 24 * 60 * 60_000;

export function entryOf(userId: string, action: Action): Entry {
  return { ...action, id: randomId(), userId, madeAt: Date.now() };
}

/**
 * Holds the actions that the server hasn't confirmed. Each user's actions are sent in order, and only with that
 * user's access token.
 */
export class Outbox {
  constructor(
    private readonly baseUrl: string,
    private readonly store: Store,
    private readonly report: Report,
  ) {}

  async entriesOf(userId: string): Promise<Entry[]> {
    return (await this.store.read()).outbox.filter((entry) => entry.userId === userId);
  }

  async users(): Promise<string[]> {
    return [...new Set((await this.store.read()).outbox.map((entry) => entry.userId))];
  }

  /** Sends a user's actions. It throws at the first retryable failure, so that later actions can't overtake it. */
  async flush(userId: string, session: Session | null): Promise<void> {
    await this.dropExpired(userId);
    if (session?.userId === userId) await this.sendAll(userId, session.accessToken);
    else await this.flushLoggedOut(userId);
  }

  /** Drops the user's unsent logout, which would undo their new login if it were sent. */
  async cancelLogout(userId: string): Promise<void> {
    for (const entry of await this.entriesOf(userId)) {
      if (entry.kind === "logout") await this.remove(entry);
    }
  }

  /**
   * Sends the actions of a user who has logged out, with the access token saved at the logout. Once that token has
   * expired, the remaining actions wait for the user's next login.
   */
  private async flushLoggedOut(userId: string): Promise<void> {
    const logout = (await this.entriesOf(userId)).find((entry) => entry.kind === "logout");
    const accessToken = logout && (await partingToken.read(logout.id));
    if (!accessToken) return;
    try {
      await this.sendAll(userId, accessToken);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 401)) throw error;
      await partingToken.forget(logout.id);
    }
  }

  private async sendAll(userId: string, accessToken: string): Promise<void> {
    const send = sender(this.baseUrl, async () => accessToken);
    for (const entry of await this.entriesOf(userId)) await this.sendOne(entry, send);
  }

  private async sendOne(entry: Entry, send: Send): Promise<void> {
    try {
      await perform(entry, send);
      if (entry.kind === "logout") {
        await this.store.update(({ owners }) => ({ owners: owners.filter((id) => id !== entry.userId) }));
      } else if (entry.kind === "done" || entry.kind === "skipped") {
        await dismissAnsweredByTag(entry, send).catch(this.report);
      }
    } catch (error) {
      if (!isFinal(error)) throw error;
      this.report(error);
    }
    await this.remove(entry);
  }

  private async dropExpired(userId: string): Promise<void> {
    for (const entry of await this.entriesOf(userId)) {
      if (Date.now() - entry.madeAt <= MAX_AGE_MS) continue;
      this.report(new Error(`"${entry.kind}" is dropped, since it could not be sent for a week`));
      await this.remove(entry);
    }
  }

  async remove(entry: Entry): Promise<void> {
    await this.store.update(({ outbox }) => ({ outbox: outbox.filter(({ id }) => id !== entry.id) }));
    if (entry.kind === "logout") await partingToken.forget(entry.id).catch(this.report);
  }
}
