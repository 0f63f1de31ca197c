// Installs the packed SDK into a copy of the NestJS example, builds that and runs its tests. It needs an npm registry
// and the `daybell` command.
import { join } from "node:path";
import { withInstalledExample } from "../../client/scripts/installed-example.mjs";

withInstalledExample(join(import.meta.dirname, ".."), (_, run) => {
  run("npm", "run", "build");
  run("npm", "test");
  console.log("\nThe example installs, builds and passes its tests.");
});
