// Installs the packed client into a copy of the example, then type-checks, prebuilds and exports it for Android and
// iOS. It needs an npm registry and nothing else: Expo's CLI runs offline, and no native code is compiled.
import assert from "node:assert/strict";
import { globSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withInstalledExample } from "./installed-example.mjs";

const client = join(import.meta.dirname, "..");
Object.assign(process.env, { CI: "1", EXPO_OFFLINE: "1", EXPO_NO_TELEMETRY: "1" });

withInstalledExample(client, (app, run) => {
  const runInApp = (tool, ...parameters) => run(join("node_modules", ".bin", tool), ...parameters);

  function assertHas(pattern, text = "") {
    const found = globSync(pattern, { cwd: app }).some((path) => readFileSync(join(app, path)).includes(text));
    assert(found, `there is no ${pattern}${text && ` with ${text}`}`);
  }

  runInApp("tsc", "--noEmit");

  // Prebuild only copies Firebase's file. It is Gradle that reads it.
  writeFileSync(join(app, "google-services.json"), "{}");
  runInApp("expo", "prebuild", "--no-install", "--template", "./node_modules/expo/template.tgz");
  assertHas("android/app/google-services.json");
  assertHas("android/app/src/main/AndroidManifest.xml", "android.permission.SCHEDULE_EXACT_ALARM");
  for (const mode of ["remote-notification", "processing"]) assertHas("ios/*/Info.plist", `<string>${mode}</string>`);
  assertHas("ios/*/*.entitlements", "aps-environment");
  assertHas("ios/*/*.entitlements", "com.apple.developer.usernotifications.time-sensitive");
  for (const sound of readdirSync(join(client, "sounds"))) {
    assertHas(`android/app/src/main/res/raw/${sound}`);
    assertHas("ios/*.xcodeproj/project.pbxproj", sound);
  }

  runInApp("expo", "export", "--platform", "android", "--platform", "ios");
  for (const os of ["android", "ios"]) assertHas(`dist/_expo/static/js/${os}/*.hbc`, "daybell.state.v1");
  console.log("\nThe example installs, type-checks, prebuilds and exports.");
});
