import type { Push } from "./push.js";
import type { Category, Report, Session } from "./types.js";

export interface Options {
  /** The API's address, without `/v1`. */
  baseUrl: string;
  /** Returns the signed-in user with a fresh token, or null. It is called often, and may throw while offline. */
  getSession: () => Session | null | Promise<Session | null>;
  /** The EAS project id. By default, the one in the app's configuration. */
  projectId?: string;
  /**
   * Whether to register an Expo token beside the native one. True by default. With false the app needs no EAS
   * project, and gets pushes only from a deployment that sends straight to APNs and FCM.
   */
  useExpo?: boolean;
  /** Called when the user taps a reminder or an alert. By default, the reminder's `url` is opened with `Linking`. */
  onOpen?: (push: Push) => unknown;
  /** Called with every error from background work, whether or not it will be retried. By default, `console.warn`. */
  onError?: Report;
  snoozeMinutes?: number;
  /** Whether the phone holds the urgent reminders of the next three days as alarms, which ring without a network. */
  alarms?: boolean;
  /** What an alarm says if its own text would be wrong, as when one drug of its group was answered offline. */
  generalAlarmText?: { title: string; body: string };
  buttons?: {
    done?: string;
    snooze?: string;
    /**
     * Whether pressing a button opens the app on Android. True by default, because otherwise a press reaches an app
     * that was killed only through a background task. On iOS a button always opens the app.
     */
    openApp?: boolean;
  };
  /** Returns the channel's name in Android's settings, for an app that translates it. */
  channelName?: (category: Category) => string;
  /** Returns the user's locale, for an app with its own language setting. By default, the device's is used. */
  getLocale?: () => string;
}
