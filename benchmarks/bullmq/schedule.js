// Adds a daily job scheduler for each reminder in a JSON file, and prints "scheduled".

import { readFile } from 'node:fs/promises';
import { Queue } from 'bullmq';
import { connection, QUEUE } from './queue.js';

const AT_ONCE = 500;

const opts = { attempts: 3, backoff: { type: 'exponential', delay: 1000 }, removeOnComplete: true };
const reminders = JSON.parse(await readFile(process.argv[2], 'utf8'));
const queue = new Queue(QUEUE, { connection });

for (let first = 0; first < reminders.length; first += AT_ONCE) {
  await Promise.all(
    reminders
      .slice(first, first + AT_ONCE)
      .map(({ id, pattern, tz, data }) => queue.upsertJobScheduler(id, { pattern, tz }, { data, opts })),
  );
}
await queue.close();
console.log('scheduled');
