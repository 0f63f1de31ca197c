// What Android, iOS, Firebase and the native half of expo-notifications do with a push. It follows the Kotlin and
// Swift of expo-notifications 58.1.12, and each part names the class that it stands for.
const TAP = "expo.modules.notifications.actions.DEFAULT";
const FALLBACK_CHANNEL = "expo_notifications_fallback_notification_channel";
const BLOCKED = 2;

/** `app` has `isInFront()`, `isRunning()`, `emit(event, payload)` and `now()`. */
export function trayOf(phone, app) {
  const awaitingHandler = new Map();

  /** `listed` is how it is listed in the tray, and `notification` is what a press on it reports. */
  function draw(tag, { notification, listed = notification, channelId, categoryId }) {
    if (phone.channels[channelId]?.importance === BLOCKED) return;
    const channel = phone.os === "ios" ? null : channelId in phone.channels ? channelId : FALLBACK_CHANNEL;
    const buttons = (phone.buttons[categoryId] ?? []).map(({ identifier }) => identifier);
    const { title, body } = listed.request.content;
    phone.tray[tag] = { title, body, channel, categoryId, buttons, notification, listed };
    phone.alerts += 1;
  }

  /** ExpoHandlingDelegate and NotificationsHandler: in front, JavaScript decides, but isn't asked if it is data only. */
  function handle(identifier, content, trigger, channelId) {
    const notification = { date: app.now(), request: { identifier, content, trigger } };
    const show = () => draw(identifier, { notification, channelId, categoryId: content.categoryIdentifier });
    if (!app.isInFront()) return void ((content.title || content.body) && show());
    app.emit("onDidReceiveNotification", notification);
    if (trigger?.remoteMessage?.notification === null) return;
    awaitingHandler.set(identifier, show);
    app.emit("onHandleNotification", { id: identifier, notification });
  }

  /** Firebase draws it with no buttons, and ExpoPresentationDelegate later lists it as a foreign notification. */
  function drawAsFirebase({ title, body, tag, channelId }, data) {
    const date = app.now();
    const identifier = `expo-notifications://foreign_notifications?tag=${encodeURIComponent(tag)}&id=0`;
    const extras = JSON.stringify({ "android.title": title, "android.text": body });
    const listed = { date, request: { identifier, content: { title, body, dataString: extras }, trigger: null } };
    const content = { title, body, dataString: data.body };
    const request = { identifier: `0:${date}`, content, trigger: { type: "push", channelId } };
    draw(tag, { notification: { date, request }, listed, channelId });
  }

  /** FirebaseMessagingDelegate, which takes the `message` of FCM's API. */
  function fromFcm({ data, notification = null }) {
    if (notification && !app.isInFront()) return drawAsFirebase(notification, data);
    const content = {
      title: notification?.title ?? data.title ?? null,
      body: notification?.body ?? data.message ?? null,
      dataString: data.body,
      ...(data.categoryId && { categoryIdentifier: data.categoryId }),
    };
    const trigger = { type: "push", remoteMessage: { data, notification } };
    handle(data.tag ?? `0:${app.now()}`, content, trigger, notification?.channelId ?? data.channelId);
  }

  /** NotificationRecord: a remote notification's data is its payload's `body`. */
  function fromApns(payload, collapseId) {
    const { alert, category = "", "interruption-level": interruptionLevel = "active" } = payload.aps;
    const content = { ...alert, data: payload.body ?? null, categoryIdentifier: category, interruptionLevel };
    handle(collapseId, content, { type: "push", payload });
  }

  /** Expo's service, which passes a push on to Apple or Google. */
  function fromExpo({ title, body, data, channelId, categoryId, tag, collapseId, interruptionLevel }) {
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
    schedule(identifier, { data, ...content }, trigger) {
      const channelId = trigger?.channelId;
      handle(identifier, { ...content, dataString: JSON.stringify(data) }, trigger && { channelId }, channelId);
    },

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
    },

    /** AndroidXNotificationsChannelManager. Of a channel that exists, Android lets an app change the name alone. */
    setChannel(id, { name, importance, sound, enableVibrate = false }) {
      const unset = { lockscreenVisibility: 0, enableLights: false, bypassDnd: false, showBadge: true };
      phone.channels[id] = { id, importance, sound, enableVibrate, ...unset, ...phone.channels[id], name };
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
