// What APNs and FCM do between accepting a push and handing it to the phone, whether or not it came through Expo.
// Where nobody has verified what they do, it does what is worse for the user.
const HOUR_MS = 3_600_000;
const FOUR_WEEKS_SECONDS = 28 * 24 * 3600;
const IOS_SILENT_PUSHES_AN_HOUR = 2;
const FCM_KEYLESS_LIMIT = 100;
/** FCM collapses all pushes with text of their own under the app's package name, whatever key they have. */
const PACKAGE_NAME = Symbol();

/** For each provider: whether a push is silent, until when it may be stored, and the key that FCM collapses it by. */
const READERS = {
  expo({ title, body, channelId, ttl = FOUR_WEEKS_SECONDS, collapseId }, now) {
    const isSilent = !(title || body || channelId);
    return { isSilent, expiresAt: now + ttl * 1000, key: isSilent ? collapseId : PACKAGE_NAME };
  },
  fcm: ({ data, android: { ttl = FOUR_WEEKS_SECONDS, collapseKey, collapse_key } = {} }, now) => ({
    isSilent: !(data.title || data.message),
    expiresAt: now + parseFloat(ttl) * 1000,
    key: collapseKey ?? collapse_key,
  }),
  apns: ({ aps }, now, expiration) => ({ isSilent: !aps.alert, expiresAt: (expiration ?? 0) * 1000 }),
};

/** `receive(provider, payload, tag)` hands a push to the phone. */
export function courierOf(phone, time, receive) {
  let stored = [];
  let wakes = [];
  const isReachable = () => phone.isOn && phone.network !== "down";
  const unexpired = () => stored.filter(({ expiresAt }) => expiresAt > time.now());

  function isThrottled() {
    wakes = wakes.filter((at) => at > time.now() - HOUR_MS);
    return phone.os === "ios" && (!phone.backgroundRefresh || wakes.length >= IOS_SILENT_PUSHES_AN_HOUR);
  }

  function handOver({ isSilent, push, token }) {
    if (!phone.hasToken || token !== phone.nativeToken) return;
    if (isSilent && (phone.dropsSilentPushes || isThrottled())) return;
    if (isSilent) wakes.push(time.now());
    receive(...push);
  }

  /** APNs keeps one, which needn't be the latest. A silent push may displace an alert, even if it isn't kept itself. */
  function storeAtApple(parcel) {
    const [kept] = unexpired();
    stored = [kept && !kept.isSilent && !parcel.isSilent ? kept : parcel];
  }

  function storeAtGoogle(parcel) {
    stored = [...unexpired().filter(({ key }) => !key || key !== parcel.key), parcel];
    if (stored.filter(({ key }) => !key).length > FCM_KEYLESS_LIMIT) stored = [];
  }

  return {
    /** `expiration` is APNs' header, in seconds since 1970. */
    deliver(provider, payload, tag, expiration) {
      const push = [provider, payload, tag];
      const parcel = { ...READERS[provider](payload, time.now(), expiration), push, token: phone.nativeToken };
      if (isReachable()) handOver(parcel);
      else (phone.os === "ios" ? storeAtApple : storeAtGoogle)(parcel);
    },

    /** Hands over the next stored push if the phone can be reached, and returns whether there was one. */
    handOverStored() {
      if (!isReachable()) return false;
      const [first, ...rest] = unexpired();
      stored = rest;
      if (first) handOver(first);
      return Boolean(first);
    },
  };
}
