// What the script that schedules and the workers share.

export const QUEUE = 'reminders';
export const connection = { host: '127.0.0.1', port: Number(process.env.REDIS_PORT) };
