import * as Notifications from "expo-notifications";
import { Platform } from "react-native";

import type { Options } from "./options.js";
import { hasPushes } from "./tray.js";
import type { Category, DeviceInput } from "./types.js";

const { AndroidImportance: Importance, AndroidNotificationVisibility: Visibility } = Notifications;

/**
 * The first release of the client made channels that don't vibrate, under each category's `channelId`. An app can't
 * change a channel, so those that vibrate have an id of their own.
 */
const SUFFIX = ".vibrating";

/** Keeps one Android channel for each category. On iOS it does nothing. */
export class Channels {
  private idsByCategory: Record<string, string> = {};
  private replaced: string[] = [];

  constructor(private readonly options: Options) {}

  /**
   * Creates the channels, also of categories that are switched off, because the user may switch one on from another
   * device. An old channel that the user has blocked or adjusted stays in use, as a new one would undo their choice.
   */
  async create(categories: Category[]): Promise<void> {
    if (Platform.OS !== "android") return;
    const existing = await readChannels();
    const idsByCategory: Record<string, string> = {};
    const candidates = categories.flatMap(({ channelId }) => [channelId, channelId + SUFFIX]);
    for (const category of categories) {
      const old = existing.get(category.channelId);
      const id = old && isAdjusted(old, category) ? old.id : category.channelId + SUFFIX;
      await this.createOrRename(id, category);
      idsByCategory[category.id] = id;
    }
    this.idsByCategory = idsByCategory;
    this.replaced = candidates.filter((id) => existing.has(id) && !Object.values(idsByCategory).includes(id));
  }

  /** Returns what the server has to know: each category's channel, and which of them the user has blocked. */
  async describe(): Promise<Pick<DeviceInput, "channels" | "mutedCategories">> {
    if (Platform.OS !== "android") return {};
    const existing = await readChannels();
    const channels = this.idsByCategory;
    const blocked = Object.entries(channels).filter(([, id]) => existing.get(id)?.importance === Importance.NONE);
    return { channels, mutedCategories: blocked.map(([category]) => category) };
  }

  /**
   * Deletes the channels that others have replaced. Call it once the server has the new ids. Android deletes a
   * channel's notifications with it, so while a reminder is showing this is left to a later sync.
   */
  async deleteReplaced(): Promise<void> {
    if (this.replaced.length === 0 || (await hasPushes())) return;
    for (const id of this.replaced.splice(0)) await Notifications.deleteNotificationChannelAsync(id);
  }

  private createOrRename(id: string, category: Category) {
    return Notifications.setNotificationChannelAsync(id, {
      name: this.options.channelName?.(category) ?? category.name,
      importance: category.urgent ? Importance.MAX : Importance.HIGH,
      enableVibrate: true,
      // `sound` names a file in the app. To get the system's sound, it has to be left out.
      ...(category.sound !== "default" && { sound: category.sound }),
    });
  }
}

async function readChannels(): Promise<Map<string, Notifications.NotificationChannel>> {
  return new Map((await Notifications.getNotificationChannelsAsync()).map((channel) => [channel.id, channel]));
}

/**
 * Whether an old channel differs from how it was created. A change from our sound to another ringtone can't be seen,
 * because expo-notifications reports both as "custom".
 */
function isAdjusted(channel: Notifications.NotificationChannel, category: Category): boolean {
  return (
    channel.importance < Importance.HIGH ||
    channel.sound !== (category.sound === "default" ? "default" : "custom") ||
    channel.lockscreenVisibility !== Visibility.UNKNOWN ||
    channel.enableVibrate ||
    channel.enableLights ||
    channel.bypassDnd ||
    !channel.showBadge
  );
}
