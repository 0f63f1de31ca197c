// Types a request and its response from the OpenAPI document.
import type { CallOptions } from "../options.js";
import type { paths } from "../schema.js";
import type { Handling } from "./retries.js";

type Method = "get" | "put" | "post" | "patch" | "delete";
type Json<T> = { content: { "application/json": T } };

type Route = {
  [Path in keyof paths]: {
    [M in Method]: paths[Path][M] extends { responses: unknown } ? `${Uppercase<M>} ${Path}` : never;
  }[Method];
}[keyof paths];

type Operation<R> = R extends `${infer M} ${infer Path extends keyof paths}`
  ? paths[Path][Lowercase<M> & Method]
  : never;
type Request<Op> = (Op extends { parameters: infer T } ? T : never) &
  (Op extends { requestBody: Json<infer T> }
    ? { body: T }
    : { body?: Op extends { requestBody?: Json<infer T> } ? T : never });
type Result<Op> = Op extends { responses: { 200: Json<infer T> } } ? T : void;

export type Send = <R extends Route>(
  route: R,
  request: Request<Operation<R>> & Handling,
  options: CallOptions | undefined,
) => Promise<Result<Operation<R>>>;
