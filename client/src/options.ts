import type { Push } from "./push.js";
import type { Category, Report, Session } from "./types.js";

export interface Options {
  /** The API's address, without `/v1`. */
  baseUrl: string;
  /** Who is signed in, with a fresh token, or null. It is called often, and may throw while offline. */
  getSession: () => Session | null | Promise<Session | null>;
  /** The EAS project. By default, the one in the app's configuration. */
  projectId?: string;
  /** Replaces opening the reminder's `url` with `Linking`. */
  onOpen?: (push: Push) => unknown;
  /** Gets every failure of the work that happens by itself, retried or not. By default, `console.warn`. */
  onError?: Report;
  snoozeMinutes?: number;
  buttons?: {
    done?: string;
    snooze?: string;
    /** True by default, since a press that doesn't open an app that was killed may never reach it. */
    openApp?: boolean;
  };
  /** The channel's name in Android's settings, for an app that translates it. */
  channelName?: (category: Category) => string;
  /** For an app with a language setting of its own. */
  getLocale?: () => string;
}
