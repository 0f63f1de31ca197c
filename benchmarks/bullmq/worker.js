// One worker process. Each job is one push, and ends once Expo has accepted the request that it joined.

import { Worker } from 'bullmq';
import { Expo } from 'expo-server-sdk';
import { connection, QUEUE } from './queue.js';

const CONCURRENCY = 1000;
const PUSHES_A_REQUEST = Expo.pushNotificationChunkSizeLimit;
const QUIET_MS = 20; // A request that isn't full leaves when no job has joined it for this long.

if (!process.env.EXPO_BASE_URL) {
  throw new Error('Set EXPO_BASE_URL to the sandbox, or the pushes would go to Expo itself.');
}

// Above the SDK's default of 6, so that no request waits for another.
const expo = new Expo({ maxConcurrentRequests: CONCURRENCY });
const quiet = setTimeout(flush, QUIET_MS);
let waiting = [];

function send(push) {
  return new Promise((resolve, reject) => {
    if (waiting.push({ push, resolve, reject }) === PUSHES_A_REQUEST) flush();
    else quiet.refresh();
  });
}

async function flush() {
  const request = waiting;
  if (!request.length) return;
  waiting = [];
  try {
    const tickets = await expo.sendPushNotificationsAsync(request.map(({ push }) => push));
    request.forEach(({ resolve }, index) => resolve(tickets[index]));
  } catch (error) {
    request.forEach(({ reject }) => reject(error));
  }
}

async function remind({ id, data: { token, title, body, url, label, category } }) {
  const ticket = await send({
    to: token,
    title,
    body,
    data: { url, reminder: { id, label, category } },
    channelId: category,
    sound: `${category}.wav`,
    priority: 'high',
    ttl: 3600,
    collapseId: id,
    tag: id,
  });
  if (ticket.status !== 'ok') throw new Error(ticket.message);
}

const worker = new Worker(QUEUE, remind, { connection, concurrency: CONCURRENCY });
worker.on('error', console.error);
worker.on('failed', (_job, error) => console.error(error));
await worker.waitUntilReady();
console.log('ready');
