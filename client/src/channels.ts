import * as Notifications from "expo-notifications";
import { Platform } from "react-native";

import type { Options } from "./options.js";
import type { Store } from "./store.js";
import { hasPushes } from "./tray.js";
import type { Category, DeviceInput } from "./types.js";

const { AndroidImportance: Importance, AndroidNotificationVisibility: Visibility } = Notifications;

/** An app can't change a channel, so each style has an id of its own: the category's `channelId` and this suffix. */
const PLAIN = "";
const VIBRATING = ".vibrating";
/** It vibrates too, and its sound is an alarm's, which the phone's vibrate mode doesn't silence. */
const ALARM = ".alarm";
const STYLES = [PLAIN, VIBRATING, ALARM];

/** Keeps one Android channel for each category. On iOS it does nothing. */
export class Channels {
  private replaced: string[] = [];

  constructor(
    private readonly options: Options,
    private readonly store: Store,
  ) {}

  /**
   * Creates the channels, also of categories that are switched off, because the user may switch one on from another
   * device. A channel of another style that the user has blocked or adjusted stays in use, as a new one would undo
   * their choice.
   */
  async create(categories: Category[]): Promise<void> {
    if (Platform.OS !== "android") return;
    const existing = await readChannels();
    const channels: Record<string, string> = {};
    const urgentChannels: string[] = [];
    const usualIds = categories.map((category) => category.channelId + usualStyle(category));
    for (const category of categories) {
      const usual = usualStyle(category);
      // Two categories may share a `channelId`, and neither takes over the other's channel.
      const others = STYLES.filter((style) => !usualIds.includes(category.channelId + style));
      const kept = [usual, ...others].find((style) => isAdjusted(existing, category, style));
      const id = await this.createOrRename(category, kept ?? usual);
      channels[category.id] = id;
      if (category.urgent) urgentChannels.push(id);
    }
    await this.store.update(() => ({ channels, urgentChannels }));
    const candidates = categories.flatMap(({ channelId }) => STYLES.map((style) => channelId + style));
    this.replaced = candidates.filter((id) => existing.has(id) && !Object.values(channels).includes(id));
  }

  /** Returns what the server has to know: each category's channel, and which of them the user has blocked. */
  async describe(): Promise<Pick<DeviceInput, "channels" | "mutedCategories">> {
    if (Platform.OS !== "android") return {};
    const existing = await readChannels();
    const { channels } = await this.store.read();
    const blocked = Object.entries(channels).filter(([, id]) => existing.get(id)?.importance === Importance.NONE);
    return { channels, mutedCategories: blocked.map(([category]) => category) };
  }

  /** Whether the user has blocked an urgent category's channel, made it silent, or taken its sound away. */
  async isUrgentOneSilent(): Promise<boolean> {
    if (Platform.OS !== "android") return false;
    const { urgentChannels } = await this.store.read();
    return [...(await readChannels()).values()].some(
      ({ id, importance, sound }) => urgentChannels.includes(id) && (importance < Importance.DEFAULT || !sound),
    );
  }

  /**
   * Deletes the channels that others have replaced. Call it once the server has the new ids. Android deletes a
   * channel's notifications with it, so while a reminder is showing this is left to a later sync.
   */
  async deleteReplaced(): Promise<void> {
    if (this.replaced.length === 0 || (await hasPushes())) return;
    for (const id of this.replaced.splice(0)) await Notifications.deleteNotificationChannelAsync(id);
  }

  /** Returns the channel's id. */
  private async createOrRename(category: Category, style: string): Promise<string> {
    const id = category.channelId + style;
    await Notifications.setNotificationChannelAsync(id, {
      name: this.options.channelName?.(category) ?? category.name,
      importance: category.urgent ? Importance.MAX : Importance.HIGH,
      enableVibrate: true,
      // `sound` names a file in the app. To get the system's sound, it has to be left out.
      ...(category.sound !== "default" && { sound: category.sound }),
      ...(style === ALARM && { audioAttributes: { usage: Notifications.AndroidAudioUsage.ALARM } }),
    });
    return id;
  }
}

const usualStyle = ({ urgent }: Category) => (urgent ? ALARM : VIBRATING);

async function readChannels(): Promise<Map<string, Notifications.NotificationChannel>> {
  return new Map((await Notifications.getNotificationChannelsAsync()).map((channel) => [channel.id, channel]));
}

/**
 * Whether the category has a channel of this style that differs from how it was created. A change from our sound to
 * another ringtone can't be seen, because expo-notifications reports both as "custom".
 */
function isAdjusted(existing: Map<string, Notifications.NotificationChannel>, category: Category, style: string) {
  const channel = existing.get(category.channelId + style);
  return (
    channel !== undefined &&
    (channel.importance < Importance.HIGH ||
      channel.sound !== (category.sound === "default" ? "default" : "custom") ||
      channel.lockscreenVisibility !== Visibility.UNKNOWN ||
      channel.enableVibrate !== (style !== PLAIN) ||
      channel.enableLights ||
      channel.bypassDnd ||
      !channel.showBadge)
  );
}
