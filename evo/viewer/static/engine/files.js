// Fetches the files of evo/viewer/web/files.py. Their names follow their content, so none is ever stale.
import * as py from "./python/index.js";

const KEPT = 200;
const fetched = new Map();

/** The files could not be fetched. */
export class Unreachable extends Error {
  name = "Unreachable";
}

const addressOf = (name) => new URL(`../data/${name}`, import.meta.url);

export function readBytes(name) {
  if (!fetched.has(name)) {
    const unpacked = fetch(addressOf(name)).then((response) => {
      if (!response.ok) throw new Error();
      return new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
    });
    const failed = () => {
      fetched.delete(name);
      throw new Unreachable();
    };
    fetched.set(name, unpacked.then((buffer) => new Uint8Array(buffer), failed));
    if (fetched.size > KEPT) fetched.delete(fetched.keys().next().value);
  }
  return fetched.get(name);
}

export async function readJson(name) {
  return JSON.parse(new TextDecoder().decode(await readBytes(name)));
}

/** Return the bytes of an array, each item's together again. */
export async function readNumbers(name) {
  const planes = await readBytes(name);
  const [width] = planes;
  const bytes = new Uint8Array(planes.length - 1);
  let source = 1;
  for (let plane = 0; plane < width; plane++) {
    for (let place = plane; place < bytes.length; place += width) bytes[place] = planes[source++];
  }
  return bytes;
}

/** Return a bundle's facts, and its translated functions for a game with these live settings. */
export async function readBundle(name, settings) {
  const { bundle, fileNames, build } = await import(addressOf(name)).catch(() => Promise.reject(new Unreachable()));
  if (bundle.module) readBytes(bundle.module).catch(() => {}); // It is needed next.
  const files = await Promise.all(fileNames.map(async (file) => [file, await readNumbers(file)]));
  return { bundle, program: build(py, Object.fromEntries(files), settings) };
}
