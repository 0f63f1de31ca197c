// Stands in for `expo`, `expo-modules-core` and `react-native`, the packages through which JavaScript reaches
// native code. All that is above them, expo-notifications included, is the real thing. `phone` is in phone.mjs,
// and `tray`, `schedule` and `tasks` have a file each.

export const Platform = { OS: phone.os, select: (choices) => choices[phone.os] ?? choices.default };
export const PermissionStatus = { GRANTED: "granted", DENIED: "denied", UNDETERMINED: "undetermined" };
export const isRunningInExpoGo = () => phone.expoGo;
export const uuid = {};
export class UnavailabilityError extends Error {}
export class CodedError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const listeners = new Set();

function addListener(event, listener) {
  const subscription = { event, listener, remove: () => listeners.delete(subscription) };
  listeners.add(subscription);
  return subscription;
}

export function emit(event, payload) {
  for (const subscription of [...listeners]) if (subscription.event === event) subscription.listener(payload);
}

/** Android's own answer: `granted` stays true when notifications are switched off in the settings. */
function permission() {
  const canAskAgain = phone.os === "android" ? phone.prompts < 2 : phone.prompts < 1;
  if (phone.permission === "provisional") {
    return { status: "undetermined", granted: false, canAskAgain, ios: { status: 3 } };
  }
  if (phone.permission === "without sound") {
    return { status: "granted", granted: true, canAskAgain, ios: { status: 2, allowsSound: false } };
  }
  const granted = phone.permission === "granted" || phone.permission === "switched off";
  return { status: phone.permission === "switched off" ? "denied" : phone.permission, granted, canAskAgain };
}

function exactAlarmPermission() {
  const granted = phone.exactAlarms === "granted";
  return { status: granted ? "granted" : "denied", granted, canAskAgain: phone.exactAlarms !== "undeclared" };
}

/** Android keeps a notification's data as JSON text. */
function nativeContent({ data, ...content }) {
  const dataString = JSON.stringify(data);
  return { ...content, ...(phone.os === "ios" ? { data: JSON.parse(dataString ?? "{}") } : { dataString }) };
}

/** What expo-application reads from an iOS build's provisioning profile. Two kinds of build have none. */
const BUILDS = {
  simulator: { environment: null, releaseType: 1 },
  development: { environment: "development", releaseType: 3 },
  adHoc: { environment: "production", releaseType: 4 },
  store: { environment: null, releaseType: 5 },
};

const modules = {
  ExpoApplication: {
    applicationId: "test.daybell",
    getPushNotificationServiceEnvironmentAsync: async () => BUILDS[phone.build].environment,
    getApplicationReleaseTypeAsync: async () => BUILDS[phone.build].releaseType,
  },
  ExponentConstants: { manifest: { extra: { eas: { projectId: "project" } } } },
  ExpoLocalization: {
    getLocales: () => [{ languageTag: phone.locale }],
    getCalendars: () => [{ timeZone: phone.zone }],
  },
  ExpoSecureStore: {
    getValueWithKeyAsync: async (key) => phone.keychain[key] ?? null,
    setValueWithKeyAsync: async (value, key) => void (phone.keychain[key] = value),
    deleteValueWithKeyAsync: async (key) => void delete phone.keychain[key],
  },
  ExpoTaskManager: {
    EVENT_NAME: "task",
    notifyTaskFinishedAsync: async (_, { eventId }) => tasks.finish(eventId),
    isTaskRegisteredAsync: async (name) => tasks.isRegistered(name),
    unregisterTaskAsync: async (name) => tasks.unregister(name),
  },
  ExpoBackgroundTask: {
    /** 1 is restricted, and 2 available. */
    getStatusAsync: async () => (phone.os === "ios" && phone.build === "simulator" ? 1 : 2),
    registerTaskAsync: async (name, options) => tasks.registerPeriodic(name, options),
    unregisterTaskAsync: async (name) => tasks.unregister(name),
  },
  ExpoBackgroundNotificationTasksModule: { registerTaskAsync: async (name) => void (phone.task = name) },
  ExpoNotificationCategoriesModule: {
    setNotificationCategoryAsync: async (id, buttons) => void (phone.buttons[id] = buttons),
  },
  ExpoNotificationChannelManager: {
    setNotificationChannelAsync: async (id, channel) => tray.setChannel(id, channel),
    getNotificationChannelsAsync: async () => tray.listChannels(),
    deleteNotificationChannelAsync: async (id) => tray.deleteChannel(id),
  },
  ExpoNotificationPermissionsModule: {
    getPermissionsAsync: async () => permission(),
    async requestPermissionsAsync() {
      // Android 13 shows no prompt to an app that has no channel.
      if (phone.os === "ios" || Object.keys(phone.channels).length > 0) {
        phone.prompts += 1;
        phone.permission = phone.answer;
      }
      return permission();
    },
    getExactAlarmPermissionsAsync: async () => exactAlarmPermission(),
    async requestExactAlarmPermissionsAsync() {
      if (phone.exactAlarms === "undeclared") throw new Error("SCHEDULE_EXACT_ALARM is not declared in the manifest");
      if (phone.exactAlarms === "denied") {
        phone.exactAlarmPrompts += 1;
        phone.exactAlarms = phone.answer;
      }
      return exactAlarmPermission();
    },
  },
  ExpoNotificationPresenter: {
    getPresentedNotificationsAsync: async () => tray.list(),
    dismissNotificationAsync: async (id) => tray.dismiss(id),
  },
  ExpoNotificationScheduler: {
    async scheduleNotificationAsync(identifier, content, trigger) {
      if (trigger && trigger.type !== "channel") schedule.add(identifier, nativeContent(content), trigger);
      else tray.showNow(identifier, nativeContent(content), trigger);
      return identifier;
    },
    getAllScheduledNotificationsAsync: async () => schedule.list(),
    cancelScheduledNotificationAsync: async (identifier) => schedule.cancel(identifier),
    cancelAllScheduledNotificationsAsync: async () =>
      schedule.list().forEach((each) => schedule.cancel(each.identifier)),
  },
  ExpoNotificationsHandlerModule: { handleNotificationAsync: async (id, behavior) => tray.answerHandler(id, behavior) },
  ExpoNotificationsEmitter: { getLastNotificationResponse: () => phone.lastPress },
  ExpoPushTokenManager: {
    async getDevicePushTokenAsync() {
      if (phone.pushService !== "up") throw new Error("SERVICE_NOT_AVAILABLE");
      phone.hasToken = true;
      // PushTokenModule sends the event after its answer.
      void Promise.resolve().then(() => emit("onDevicePushToken", { devicePushToken: phone.nativeToken }));
      return phone.nativeToken;
    },
    async unregisterForNotificationsAsync() {
      // Only Android needs the network for this, and only Android then gives out another token.
      if (phone.os === "android" && phone.expo !== "up") throw new Error("SERVICE_NOT_AVAILABLE");
      phone.releasedTokens.push(phone.nativeToken);
      phone.hasToken = false;
      if (phone.os === "android") phone.nativeToken += "-next";
    },
  },
  NotificationsServerRegistrationModule: {
    getInstallationIdAsync: async () => "installation",
    getRegistrationInfoAsync: async () => phone.registrationInfo,
    setRegistrationInfoAsync: async (info) => void (phone.registrationInfo = info),
  },
};

export const requireNativeModule = (name) => ({ addListener, ...modules[name] });
export const requireOptionalNativeModule = (name) => modules[name] ?? null;
export class LegacyEventEmitter {
  addListener = addListener;
}

const asyncStorage = {
  multiGet: ([key], done) => done(null, [[key, phone.storage[key]]]),
  multiSet(pairs, done) {
    if (phone.diskFull) return done([{ message: "the disk is full" }]);
    Object.assign(phone.storage, Object.fromEntries(pairs));
    done();
  },
};

export const TurboModuleRegistry = { get: (name) => (name === "RNCAsyncStorage" ? asyncStorage : null) };
export const NativeModules = {};
export const AppRegistry = { registerHeadlessTask() {} };
export const AppState = {
  addEventListener: addListener,
  get currentState() {
    return isInFront() ? "active" : "background";
  },
};
export const Linking = { openURL: async (url) => void phone.links.push(url) };

export const StyleSheet = { create: (styles) => styles };
export const ActivityIndicator = "ActivityIndicator";
export const Button = "Button";
export const Pressable = "Pressable";
export const ScrollView = "ScrollView";
export const Switch = "Switch";
export const Text = "Text";
export const View = "View";
