// Phones for tests/client to drive, with a JSON line for each command and answer:
// node test/phones.mjs API_URL CLIENT_SOURCE
import { createInterface } from "node:readline";

for await (const line of createInterface(process.stdin)) {
  const [id, ...command] = JSON.parse(line, (_, value) => (value?.$date ? new Date(value.$date) : value));
  try {
    // A module is evaluated once for each URL, so each id is a phone of its own.
    const { perform } = await import(`./phone.mjs?${id}`);
    console.log(JSON.stringify({ value: await perform(...command) }));
  } catch (error) {
    console.log(JSON.stringify({ error: { ...error, name: error.name, message: error.message, stack: error.stack } }));
  }
}
