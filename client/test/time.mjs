// A phone's virtual time. Timers run on the true time, and the phone's own clock may be set apart from it.

/** `isAppAwake()` says whether the app's JavaScript may run. The system's timers always do. */
export function timeOf(isAppAwake) {
  let now = Date.now();
  let skew = 0;
  const timers = new Set();

  function start(timer) {
    timers.add(timer);
    return timer;
  }

  const next = () =>
    [...timers].reduce(
      (first, timer) => ((timer.ofApp && !isAppAwake()) || first?.at <= timer.at ? first : timer),
      undefined,
    );

  return {
    now: () => now,
    /** What the phone's clock shows. */
    clock: () => now + skew,
    setSystemTimer: (run, delay) => start({ run, at: now + delay }),
    setAppTimer: (run, delay = 0, every = undefined) => start({ run, at: now + delay, every, ofApp: true }),
    clear: (timer) => void timers.delete(timer),
    clearAppTimers: () => timers.forEach((timer) => timer.ofApp && timers.delete(timer)),
    nextAt: () => next()?.at,

    /** Runs the earliest timer that is due by `end`. If there is none, it moves to `end` and returns false. */
    step(end) {
      const timer = next();
      const isDue = timer?.at <= end;
      now = Math.max(now, isDue ? timer.at : end);
      if (!isDue) return false;
      if (timer.every) timer.at = now + timer.every;
      else timers.delete(timer);
      timer.run();
      return true;
    },

    shiftClock: (milliseconds) => void (skew += milliseconds),

    /** Puts off the app's timers, or brings them forward, so that they keep their delays over a jump of the time. */
    shiftAppTimers: (milliseconds) => timers.forEach((timer) => timer.ofApp && (timer.at += milliseconds)),
    goBackTo: (instant) => void (now = Math.min(now, instant)),
  };
}
