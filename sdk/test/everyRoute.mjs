// A story that calls every route once. A new route needs a line here.
export const TODAY = "2027-01-15";
const SPAN = { from: TODAY, to: TODAY };
const PILL = { category: "safety", title: "Pill", schedule: { times: ["08:00"] } };

export async function callEveryRoute(daybell, dev) {
  await setUp(daybell);
  await dev.advance({ minutes: 61 });
  await respond(daybell, dev);
  await share(daybell.admin);
  await operate(daybell.admin);
  await takeDown(daybell);
}

async function setUp(daybell) {
  await daybell.getHealth();
  await daybell.createUser("leo");
  await daybell.createUser("rosa", { timezone: "UTC" });
  await daybell.patchUser("rosa", { locale: "es" });
  await daybell.listCategories("rosa");
  await daybell.putDevice("rosa", "phone", { token: "ExponentPushToken[rosa]" });
  await daybell.listDevices("rosa");
  await daybell.createReminder("rosa", "pill", PILL);
  await daybell.putReminder("rosa", "pill", PILL);
  await daybell.patchReminder("rosa", "pill", { dose: "5 mg" });
  await daybell.getReminder("rosa", "pill");
  await daybell.listReminders("rosa");
  await daybell.listAlarms("rosa", "phone");
  await daybell.putAlarms("rosa", "phone", { sequence: 1, armed: [] });
  await daybell.putCaregiver("rosa", "leo", { name: "Mum", can: ["view", "answer"] });
  await daybell.listCaregivers("rosa");
  await daybell.listPatients("leo").toArray();
}

async function respond(daybell, dev) {
  const [message] = await daybell.listMessages("rosa", { status: "success" }).toArray();
  await daybell.markOpened("rosa", message.id);
  await daybell.snooze("rosa", message.id, 5);
  await daybell.sendTest("rosa");
  await daybell.putNotification("rosa", "hello", { title: "Hello" });
  await dev.advance({ minutes: 10 });
  await daybell.deleteNotification("rosa", "hello");

  const patient = daybell.forPatient("leo", "rosa");
  for (const method of ["markDone", "markSkipped", "undoDone"]) {
    for (const slot of ["08:00", undefined]) {
      await daybell[method]("rosa", { label: "pill", localDate: TODAY, slot });
      await patient[method]({ label: "pill", localDate: TODAY, slot });
    }
  }
  await daybell.listOccurrences("rosa", SPAN).toArray();
  await daybell.getAdherence("rosa", SPAN);
  await patient.listOccurrences(SPAN).toArray();
  await patient.getAdherence(SPAN);
}

async function share(admin) {
  const bodies = {
    Template: { en: { wordings: [{ title: "Lunch", body: "Log it" }] } },
    Broadcast: { title: "News", at: `${TODAY}T18:00:00Z` },
    Default: { title: "Lunch", schedule: { times: ["12:30"] } },
  };
  for (const [kind, body] of Object.entries(bodies)) {
    await admin[`previewPut${kind}`]("shared", body).toArray();
    await admin[`put${kind}`]("shared", body);
    await admin[`get${kind}`]("shared");
    await admin[`previewDelete${kind}`]("shared").toArray();
  }
  for (const item of await admin.exportShared().toArray()) {
    const kind = Object.keys(bodies).find((kind) => kind.toLowerCase() === item.shared);
    await admin[`import${kind}`]({ name: "imported", body: item.body });
    await admin[`delete${kind}`]("imported");
  }
  await admin.listDefaults();
  await admin.listBroadcasts().toArray();
  await admin.listTemplates().toArray();
  await admin.previewAdoption("shared").toArray();
  await admin.adoptByPage("shared", { limit: 1 }).toArray();
}

async function operate(admin) {
  await admin.importUsers({ users: [{ userId: "ana", user: { timezone: "UTC" } }] });
  await admin.importHistory({ entries: [{ userId: "rosa", label: "pill", answers: [] }] });
  await admin.listUsers().toArray();
  await admin.exportHistory().toArray();
  await admin.getReport(SPAN);
  await admin.listLowAdherence().toArray();
  await admin.forecast().toArray();
  await admin.sampleForecast();
  await admin.getStatus();
  await admin.pause({ category: "meal" });
  await admin.getPauses();
  await admin.resume({ drop: true });
  await admin.checkState();
  await admin.checkExpo();
  await admin.checkDirect("apns");
  await admin.getPing((await admin.sendPing()).nonce);
}

async function takeDown(daybell) {
  await daybell.resetReminder("rosa", "shared");
  await daybell.deleteReminder("rosa", "pill");
  await daybell.deleteCaregiver("rosa", "leo");
  await daybell.deleteDevice("rosa", "phone");
  await daybell.exportUser("rosa").toArray();
  await daybell.getUser("rosa");
  await daybell.eraseUser("rosa");
}
