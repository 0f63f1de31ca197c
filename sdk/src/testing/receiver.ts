// Takes the events that `daybell dev` posts, and hands them to a function.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Envelope } from "../events.js";

export interface Receiver {
  url: string;
  /** What the function last threw. */
  failure?: unknown;
  stop(): void;
}

export async function startReceiver(onEvent: (envelope: Envelope) => unknown): Promise<Receiver> {
  const server = createServer(async (request, response) => {
    try {
      await onEvent((await json(request)) as Envelope);
    } catch (error) {
      receiver.failure = error;
      response.statusCode = 500;
    }
    response.setHeader("connection", "close").end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  const receiver: Receiver = { url: `http://127.0.0.1:${port}`, stop: () => server.close() };
  return receiver;
}
