// How the testing helper starts and stops its command, which here is a small stand-in.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, watch } from "node:fs";
import { connect } from "node:net";
import { dirname } from "node:path";
import { test } from "node:test";
import { startDaybell } from "daybell-sdk/testing";

const clock = "2027-01-15T07:00Z";
const running = (script) => [process.execPath, "-e", script];
/** It prints in colour, as `daybell` does under jest, and then names its folder. */
const SERVER = running(`const server = net.createServer().listen(0, "127.0.0.1", () => console.log(
  "Daybell is ready: \\x1b[1mhttp://127.0.0.1:" + server.address().port + "\\x1b[0m\\n" + process.argv.at(-1)))`);

const folderIn = (output) => output.split("\n")[1];
const assertClosed = (url) => assert.rejects(once(connect(new URL(url).port, "127.0.0.1"), "connect"), /ECONNREFUSED/);

test("a command that is missing, fails or is never ready gives an error that says so", async () => {
  await assert.rejects(startDaybell({ clock, command: "/no/daybell" }), /"\/no\/daybell" wasn't found\. Install/);
  const failing = running("console.error('a wrong config'); process.exit(2)");
  await assert.rejects(startDaybell({ clock, command: failing }), /exited with status 2.*\n.*a wrong config/);
  const idle = running("setInterval(() => {}, 1000)");
  await assert.rejects(startDaybell({ clock, command: idle, startTimeoutMs: 1 }), /wasn't ready after 1 ms/);
});

test("wrong options start nothing", async () => {
  await assert.rejects(startDaybell(), /give the instant/);
  await assert.rejects(startDaybell({ clock: new Date(NaN) }), /clock is an invalid Date/);
  await assert.rejects(startDaybell({ clock, onEvent() {}, eventsUrl: "http://127.0.0.1:1" }), /not both/);
});

test("stopping ends the command and removes its folder, and may be repeated", async () => {
  const daybell = await startDaybell({ clock, command: SERVER });
  const folder = folderIn(daybell.output());
  assert(existsSync(folder));
  await daybell.stop();
  await daybell.stop();
  assert(!existsSync(folder));
  await assertClosed(daybell.url);
});

for (const [ending, code] of [
  ["forgets to stop", ""],
  ["is killed", "process.kill(process.pid, 'SIGKILL')"],
]) {
  test(`nothing is left when the tests' process ${ending}`, { timeout: 60_000 }, async () => {
    const script = `require("daybell-sdk/testing").startDaybell(${JSON.stringify({ clock, command: SERVER })})
      .then((daybell) => process.stdout.write(daybell.output(), () => { ${code} }))`;
    const child = spawn(process.execPath, ["-e", script]);
    const output = String(await once(child.stdout, "data"));
    const watcher = watch(dirname(folderIn(output)));
    while (existsSync(folderIn(output))) await once(watcher, "change");
    watcher.close();
    await assertClosed(/http\S+/.exec(output)[0]);
  });
}
