// Prints the type errors of a project that uses the package, under each usual setting: node typecheck.mjs FILE...
import { fileURLToPath } from "node:url";
import ts from "typescript";

const SETTINGS = [
  { module: "commonjs", moduleResolution: "node10" },
  { module: "nodenext", moduleResolution: "nodenext" },
  { module: "esnext", moduleResolution: "bundler" },
];
const typeRoots = [fileURLToPath(new URL("../node_modules/@types", import.meta.url))];
const COMMON = { strict: true, esModuleInterop: true, target: "es2022", lib: ["es2022"], types: ["node"], typeRoots };

for (const setting of SETTINGS) {
  const { options } = ts.convertCompilerOptionsFromJson({ ...COMMON, ...setting }, ".");
  const host = ts.createCompilerHost(options);
  const program = ts.createProgram(process.argv.slice(2), options, host);
  const ours = program.getSourceFiles().filter(({ fileName }) => !/node_modules\/(?!daybell-sdk)/.test(fileName));
  const errors = [
    ...program.getOptionsDiagnostics(),
    ...program.getSyntacticDiagnostics(),
    ...ours.flatMap((file) => program.getSemanticDiagnostics(file)),
  ];
  if (errors.length > 0) console.log(`${setting.moduleResolution}:\n${ts.formatDiagnostics(errors, host)}`);
}
