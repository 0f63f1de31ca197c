// Prints a package's src/schema.ts: node types.mjs [TAG...]. It has the operations with those tags, by default the
// app's, and the schemas that they use, so other routes never change it.
import { readFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const tags = process.argv.length > 2 ? process.argv.slice(2) : ["app"];
const document = JSON.parse(readFileSync(new URL("../../docs/openapi.json", import.meta.url), "utf8"));

const sorted = (entries) => Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));

/** Every error is a Problem, which the client reads in one place. */
function successOnly({ parameters, requestBody, responses }) {
  const successes = Object.entries(responses).filter(([status]) => status.startsWith("2"));
  return { parameters, requestBody, responses: Object.fromEntries(successes) };
}

function taggedOperations(operations) {
  const tagged = Object.entries(operations).filter(([, operation]) => operation.tags.some((tag) => tags.includes(tag)));
  return sorted(tagged.map(([method, operation]) => [method, successOnly(operation)]));
}

function schemasUsedBy(node, found = new Map()) {
  for (const [, name] of JSON.stringify(node).matchAll(/#\/components\/schemas\/([^"]+)/g)) {
    const schema = document.components.schemas[name];
    if (!found.has(name)) schemasUsedBy(schema, found.set(name, schema));
  }
  return found;
}

const paths = sorted(
  Object.entries(document.paths)
    .map(([path, operations]) => [path, taggedOperations(operations)])
    .filter(([, operations]) => Object.keys(operations).length > 0),
);
const schemas = sorted([...schemasUsedBy([paths, document.components.responses])]);
const subset = { openapi: document.openapi, info: document.info, paths, components: { schemas } };

console.log("// Generated from docs/openapi.json by `npm run types`. Don't edit it.\n");
process.stdout.write(astToString(await openapiTS(subset, { defaultNonNullable: false })));
