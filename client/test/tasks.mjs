// Background tasks, as expo-task-manager and expo-background-task 58 run them.
const MINUTE_MS = 60_000;
const TEARDOWN_MS = 2_000;
/** Firebase allows "a few seconds", and iOS 30. */
const PUSH_TASK_LIMIT_MS = { android: 10_000, ios: 30_000 };
const PERIODIC_TASK_LIMIT_MS = 30_000;
const DAY_MINUTES = 1440;

/** `app` has `isInFront()`, `emit(event, payload)`, `wake()`, which starts it if need be, and `rest()`. */
export function tasksOf(phone, time, app) {
  const running = new Map();
  let runs = 0;
  let teardown, periodicTimer;
  let isPeriodicDue = false;

  function run(taskName, data, limit) {
    if (!taskName || !phone.isOn || phone.forceStopped) return;
    app.wake();
    time.clear(teardown);
    const eventId = ++runs;
    running.set(eventId, time.setSystemTimer(() => end(eventId, 0), limit));
    phone.tasksRun.push(taskName);
    app.emit("task", { data, error: null, executionInfo: { taskName, eventId } });
  }

  /** TaskService ends the JavaScript, with its timers, two seconds after the last task. */
  function end(eventId, grace) {
    time.clear(running.get(eventId));
    if (!running.delete(eventId) || running.size > 0) return;
    teardown = time.setSystemTimer(app.rest, grace);
  }

  /** iOS runs it as a processing task, which tends to be once a night whatever the interval. */
  function planPeriodic() {
    time.clear(periodicTimer);
    isPeriodicDue = false;
    if (!phone.periodicTask) return;
    const least = phone.os === "ios" ? DAY_MINUTES : phone.leastTaskIntervalMinutes;
    const minutes = Math.max(phone.periodicTask.minimumInterval ?? DAY_MINUTES, least);
    periodicTimer = time.setSystemTimer(() => ((isPeriodicDue = true), runPeriodicIfDue()), minutes * MINUTE_MS);
  }

  function runPeriodic() {
    if (phone.network === "down" || app.isInFront() || !phone.isOn || phone.forceStopped) return;
    planPeriodic();
    run(phone.periodicTask?.name, null, PERIODIC_TASK_LIMIT_MS);
  }

  function runPeriodicIfDue() {
    if (isPeriodicDue && phone.backgroundRefresh) runPeriodic();
  }

  return {
    runForPush: (data) => run(phone.task, data, PUSH_TASK_LIMIT_MS[phone.os]),
    runPeriodic,
    runPeriodicIfDue,
    finish: (eventId) => end(eventId, TEARDOWN_MS),

    /** Call it when the app's process ends. */
    abandon() {
      [teardown, ...running.values()].forEach(time.clear);
      running.clear();
    },

    registerPeriodic(name, options) {
      phone.periodicTask = { name, ...options };
      planPeriodic();
    },

    isRegistered: (name) => [phone.task, phone.periodicTask?.name].includes(name),

    unregister(name) {
      if (phone.task === name) phone.task = null;
      if (phone.periodicTask?.name === name) phone.periodicTask = null;
    },
  };
}
