// Installs a package from its tarball into a temporary copy of its example, as a user would. sdk/ uses this too.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

const MADE_LOCALLY = ["node_modules", "package-lock.json", "android", "ios", ".expo", "dist"];

/** Calls `check` with the copy's folder and a function that runs a program there. Then it removes the copy. */
export function withInstalledExample(root, check) {
  const folder = mkdtempSync(join(tmpdir(), "daybell-example-"));
  const app = join(folder, "example");
  try {
    run(root, "npm", "run", "tarball", "--", "--pack-destination", folder);
    cpSync(join(root, "example"), app, { recursive: true, filter: (path) => !MADE_LOCALLY.includes(basename(path)) });
    // `npm run` passes the package's .npmrc on, and an app has none that overlooks a conflict between peers.
    run(app, "npm", "install", "--legacy-peer-deps=false");
    check(app, (...command) => run(app, ...command));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function run(cwd, command, ...parameters) {
  console.log(`\n$ ${command} ${parameters.join(" ")}`);
  execFileSync(command, parameters, { cwd, stdio: "inherit" });
}
