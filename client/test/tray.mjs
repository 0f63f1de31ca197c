// What Android, iOS, Firebase and the native half of expo-notifications do with a push. It follows the Kotlin and
// Swift of expo-notifications 58.1.12, and each part names the class that it stands for.
const TAP = "expo.modules.notifications.actions.DEFAULT";
const FALLBACK_CHANNEL = "expo_notifications_fallback_notification_channel";
const BLOCKED = 2;

const parsed = ({ data, dataString }) => data ?? JSON.parse(dataString ?? "null");

/** `app` has `isInFront()`, `isRunning()`, `emit(event, payload)` and `runTask(data)`. */
export function trayOf(phone, time, app) {
  const awaitingHandler = new Map();

  /**
   * `listed` is how it is listed in the tray, and `notification` is what a press on it reports. It replaces the one
   * with the same tag, and sounds again.
   */
  function draw(tag, { notification, listed = notification, channelId, categoryId, by = "push" }) {
    if (phone.channels[channelId]?.importance === BLOCKED) return;
    if (["denied", "switched off"].includes(phone.permission)) return;
    const channel = phone.os === "ios" ? null : channelId in phone.channels ? channelId : FALLBACK_CHANNEL;
    const buttons = (phone.buttons[categoryId] ?? []).map(({ identifier }) => identifier);
    const { title, body } = listed.request.content;
    const data = parsed(notification.request.content);
    const at = new Date(time.now()).toISOString();
    phone.shown.push({ at, by, tag, title, body, data, channel, buttons, replaced: tag in phone.tray });
    phone.tray[tag] = { title, body, channel, categoryId, buttons, notification, listed };
    phone.alerts += 1;
  }

  /** ExpoHandlingDelegate and NotificationsHandler: in front, JavaScript decides, but isn't asked if it is data only. */
  function handle(identifier, content, trigger, channelId, by) {
    const notification = { date: time.clock(), request: { identifier, content, trigger } };
    const show = () => draw(identifier, { notification, channelId, categoryId: content.categoryIdentifier, by });
    if (!app.isInFront()) return void ((content.title || content.body) && show());
    app.emit("onDidReceiveNotification", notification);
    if (trigger?.remoteMessage?.notification === null) return;
    awaitingHandler.set(identifier, show);
    app.emit("onHandleNotification", { id: identifier, notification });
  }

  /** Firebase draws it with no buttons, and ExpoPresentationDelegate later lists it as a foreign notification. */
  function drawAsFirebase({ title, body, tag, channelId }, data) {
    const date = time.clock();
    const identifier = `expo-notifications://foreign_notifications?tag=${encodeURIComponent(tag)}&id=0`;
    const extras = JSON.stringify({ "android.title": title, "android.text": body });
    const listed = { date, request: { identifier, content: { title, body, dataString: extras }, trigger: null } };
    const content = { title, body, dataString: data.body };
    const request = { identifier: `0:${date}`, content, trigger: { type: "push", channelId } };
    draw(tag, { notification: { date, request }, listed, channelId });
  }

  /** FirebaseMessagingDelegate, which takes the `message` of FCM's API. Whatever reaches it runs the task. */
  function fromFcm({ data, notification = null }) {
    if (phone.forceStopped) return;
    if (notification && !app.isInFront()) return drawAsFirebase(notification, data);
    const content = {
      title: notification?.title ?? data.title ?? null,
      body: notification?.body ?? data.message ?? null,
      dataString: data.body,
      ...(data.categoryId && { categoryIdentifier: data.categoryId }),
    };
    const trigger = { type: "push", remoteMessage: { data, notification } };
    handle(data.tag ?? `0:${time.clock()}`, content, trigger, notification?.channelId ?? data.channelId);
    app.runTask({ data: { ...data, dataString: data.body ?? null }, notification, sentTime: time.clock() });
  }

  /** BackgroundEventTransformer. */
  function wakeAsIos({ aps, ...data }) {
    const dataString = data.body ? JSON.stringify(data.body) : null;
    if (aps["content-available"]) app.runTask({ data: { ...data, dataString }, aps, notification: null });
  }

  /** NotificationRecord: a remote notification's data is its payload's `body`. */
  function fromApns(payload, collapseId) {
    if (!payload.aps.alert) return wakeAsIos(payload);
    const { alert, category = "", "interruption-level": interruptionLevel = "active" } = payload.aps;
    const content = { ...alert, data: payload.body ?? null, categoryIdentifier: category, interruptionLevel };
    handle(collapseId, content, { type: "push", payload });
  }

  /** Expo's service, which passes a push on to Apple or Google. */
  function fromExpo({ title, body, data, channelId, categoryId, tag, collapseId, interruptionLevel, ...rest }) {
    if (!(title || body || channelId)) {
      if (phone.os === "android") return fromFcm({ data: { body: JSON.stringify(data) } });
      return wakeAsIos({ aps: { "content-available": Number(rest._contentAvailable) }, body: data });
    }
    if (phone.os === "ios") {
      const aps = { alert: { title, body }, category: categoryId, "interruption-level": interruptionLevel };
      return fromApns({ aps, body: data }, collapseId ?? tag);
    }
    fromFcm({
      notification: { title, body, tag, channelId },
      data: { title, message: body, body: JSON.stringify(data), channelId, categoryId, tag },
    });
  }

  return {
    receive: (provider, ...push) => ({ expo: fromExpo, fcm: fromFcm, apns: fromApns })[provider](...push),

    /** ExpoSchedulingDelegate, for a notification that is due at once. */
    showNow(identifier, content, trigger) {
      const channelId = trigger?.channelId;
      handle(identifier, content, trigger && { channelId }, channelId, "app");
    },

    /** A pending notification has fallen due. Unless the app is in front, no JavaScript runs. */
    fire: ({ identifier, content, trigger }) => handle(identifier, content, trigger, trigger.channelId, "alarm"),

    answerHandler(identifier, { shouldShowBanner, shouldShowList }) {
      if (shouldShowBanner || shouldShowList) awaitingHandler.get(identifier)();
      awaitingHandler.delete(identifier);
    },

    list: () => Object.values(phone.tray).map(({ listed }) => listed),

    dismiss(identifier) {
      for (const [tag, { listed }] of Object.entries(phone.tray)) {
        if (identifier === tag || identifier === listed.request.identifier) delete phone.tray[tag];
      }
    },

    /** Android leaves a notification showing after a button. iOS tells a killed app only of what opens it. */
    press(tag, actionIdentifier) {
      const { notification, buttons, categoryId } = phone.tray[tag];
      if (actionIdentifier !== TAP && !buttons.includes(actionIdentifier)) throw new Error("it has no such button");
      if (actionIdentifier === TAP || phone.os === "ios") delete phone.tray[tag];
      const button = phone.buttons[categoryId]?.find(({ identifier }) => identifier === actionIdentifier);
      if (phone.os === "ios" && !app.isRunning() && button?.options.opensAppToForeground === false) return;
      phone.lastPress = { actionIdentifier, notification };
      app.emit("onDidReceiveNotificationResponse", phone.lastPress);
      if (phone.os === "android" && actionIdentifier !== TAP && !app.isInFront()) app.runTask(phone.lastPress);
    },

    /** AndroidXNotificationsChannelManager. Of a channel that exists, Android lets an app change the name alone. */
    setChannel(id, { name, importance, sound, audioAttributes, enableVibrate = false }) {
      const unset = { lockscreenVisibility: 0, enableLights: false, bypassDnd: false, showBadge: true };
      phone.channels[id] = { id, importance, sound, audioAttributes, enableVibrate, ...unset, ...phone.channels[id], name };
    },

    /** ExpoNotificationsChannelSerializer, which doesn't name a sound. */
    listChannels: () =>
      Object.values(phone.channels).map(({ sound, ...channel }) => ({
        ...channel,
        sound: sound === undefined ? "default" : sound && "custom",
      })),

    deleteChannel(id) {
      delete phone.channels[id];
      for (const [tag, { channel }] of Object.entries(phone.tray)) if (channel === id) delete phone.tray[tag];
    },
  };
}
