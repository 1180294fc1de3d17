/** Loads the bundles that the build makes. Under another version of V8 their bytecode is passed over, and the source compiled. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

const modules = new Map<string, { exports: unknown }>();

export const bytecodePath = (path: string): string => path.replace(/cjs$/, 'bytecode');

export function scriptOf(filename: string, cachedData?: Buffer): Script {
  const parameters = 'exports, module, require, importModule, __filename, __dirname';
  return new Script(`(function (${parameters}) {${readFileSync(filename, 'utf8')}\n})`, { filename, cachedData });
}

export function load(path: string): unknown {
  let module = modules.get(path);
  if (module) return module.exports;
  modules.set(path, (module = { exports: {} }));
  const require = (name: string): unknown =>
    name.startsWith('./') ? load(join(dirname(path), name)) : createRequire(path)(name);
  const run = scriptOf(path, readFileSync(bytecodePath(path))).runInThisContext() as (...values: unknown[]) => void;
  run(module.exports, module, require, (url: string) => import(url), path, dirname(path));
  return module.exports;
}
