// Stand-ins for the other end of a request.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import timers from "node:timers/promises";
import { Daybell } from "daybell-sdk";

export const json =
  (status, body = {}, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify(body));

export const problem = (status, code, headers) =>
  json(
    status,
    { type: "about:blank", title: "", status, detail: code, errors: [{ pointer: "", code, detail: code }] },
    headers,
  );

export const cut = (response) => response.destroy();
export const hang = () => {};

/** A loopback server that gives these replies in turn and then repeats the last, with a client for it. */
export async function scripted(t, replies, options = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const count = requests.push({ method, url, headers, body: await text(request) });
    replies[Math.min(count, replies.length) - 1](response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  t.after(close);
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  return { daybell: new Daybell({ baseUrl, ...options }), baseUrl, requests, close };
}

/** Makes the waits between tries end at once, and returns a list that gets their lengths. */
export function skipWaits(t) {
  const waits = [];
  t.mock.method(timers, "setTimeout", async (ms) => void waits.push(ms));
  return waits;
}

/** A client whose requests go nowhere, so that its address may be any. */
export function recording(options) {
  const requests = [];
  const fetch = async (url, request) => {
    requests.push({ url, ...request });
    return Response.json({ items: [] });
  };
  return { daybell: new Daybell({ ...options, fetch }), requests };
}
