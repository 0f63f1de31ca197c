// Runs `daybell dev` under the keeper, and waits until it is ready.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { DaybellError } from "../errors.js";

const READY = /Daybell is ready: (http:\S+)\s/;
const NOT_FOUND = 127;
const KEPT_OUTPUT = 20_000;

export interface Server {
  url: string;
  /** The end of what it has printed. */
  output(): string;
  stop(): Promise<void>;
}

export async function startServer(command: string[], timeoutMs: number): Promise<Server> {
  // Detached, the keeper outlives a signal to the tests' process group. It needs none of their loaders or debuggers.
  // COLUMNS keeps the address on one line.
  const keeper = spawn(process.execPath, [join(__dirname, "keeper.js"), ...command], {
    detached: true,
    env: { ...process.env, COLUMNS: "200", NODE_OPTIONS: "" },
  });
  const pipes = [keeper.stdout, keeper.stderr] as Socket[];
  const exited = new Promise<number | null>((resolve) => keeper.on("close", resolve));
  let printed = "";
  const output = () => stripVTControlCharacters(printed).trim();
  for (const pipe of pipes)
    pipe.setEncoding("utf8").on("data", (text) => (printed = (printed + text).slice(-KEPT_OUTPUT)));

  async function stop(): Promise<void> {
    for (const each of [keeper, ...pipes]) each.ref();
    keeper.stdin.destroy();
    await exited;
  }

  let timer: NodeJS.Timeout | undefined;
  try {
    const url = await new Promise<string>((resolve, reject) => {
      const fail = (what: string) => reject(new DaybellError(`\`daybell dev\` ${what}. It printed:\n${output()}`));
      timer = setTimeout(() => fail(`wasn't ready after ${timeoutMs} ms`), timeoutMs);
      keeper.on("error", reject);
      keeper.stdout.on("data", () => {
        const address = READY.exec(stripVTControlCharacters(printed))?.[1];
        if (address) resolve(address);
      });
      void exited.then((status) =>
        status === NOT_FOUND ? reject(notInstalled(command[0])) : fail(`exited with status ${status}`),
      );
    });
    // A test that forgets to stop it still ends.
    for (const each of [keeper, ...pipes]) each.unref();
    return { url, output, stop };
  } catch (error) {
    await stop();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function notInstalled(program?: string): DaybellError {
  return new DaybellError(
    `the command ${JSON.stringify(program)} wasn't found. Install Daybell's Python package with the extra \`local\`, ` +
      "and put `daybell` on the PATH, or give its path in DAYBELL_COMMAND or the option `command`.",
  );
}
