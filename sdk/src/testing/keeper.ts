// A process between the tests and `daybell dev`: node keeper.js COMMAND [ARGUMENT...]
//
// It gives the command a temporary folder. When its stdin ends, it stops the command and removes the folder. The system
// ends that pipe however the tests' process dies, so even a SIGKILL leaves nothing behind.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const STOP_TIMEOUT_MS = 20_000;
const NOT_FOUND = 127;

const [command, ...parameters] = process.argv.slice(2) as [string, ...string[]];
const folder = mkdtempSync(join(tmpdir(), "daybell-"));
const child = spawn(command, [...parameters, "--data-dir", folder], { stdio: ["ignore", "inherit", "inherit"] });

function stop(): void {
  child.kill("SIGTERM");
  setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
}

function finish(status: number): never {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.exit(status);
}

process.stdin.on("close", stop).resume();
process.on("SIGTERM", stop);
child.on("exit", (status) => finish(status ?? 1));
child.on("error", (error: NodeJS.ErrnoException) => {
  console.error(error.message);
  finish(error.code === "ENOENT" ? NOT_FOUND : 1);
});
