// app.js, bundled for each platform as Metro would.
import { join, resolve } from "node:path";
import { Script } from "node:vm";
import { build, stop } from "esbuild";

/** The folder with the client's source, which is today's or a release's. */
const [, source] = process.argv.slice(2);
const isARelease = resolve(source) !== join(import.meta.dirname, "../src");
const native = join(import.meta.dirname, "native.js");

const clientOfTasks = {
  name: "the client of the background tasks",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/daybell$/ }, ({ importer }) =>
      importer.endsWith("backgroundTask.ts") ? { path: join(import.meta.dirname, "tasksClient.js") } : undefined,
    ),
};

async function bundle(os) {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "app.js")],
    // Without this the example would get its own, which needs the example's packages.
    tsconfig: join(import.meta.dirname, "../tsconfig.json"),
    bundle: true,
    // The example imports what only today's client has.
    external: isARelease ? ["../example/*"] : [],
    plugins: [clientOfTasks],
    write: false,
    globalName: "app",
    mainFields: ["react-native", "browser", "main"],
    resolveExtensions: [`.${os}`, ".native", ""].flatMap((kind) => [".ts", ".tsx", ".js"].map((end) => kind + end)),
    nodePaths: [join(import.meta.dirname, "../node_modules")],
    alias: {
      "daybell-client": join(source, "index.ts"),
      expo: native,
      "expo-modules-core": native,
      "react-native": native,
    },
    define: { __DEV__: "false", "process.env.NODE_ENV": '"production"' },
  });
  return new Script(outputFiles[0].text, { filename: `${os}.js` });
}

export const bundles = { android: await bundle("android"), ios: await bundle("ios") };
await stop();
