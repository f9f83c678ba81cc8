// Fetches the search model's files, and keeps them in the browser's cache.

import { messageOf } from "./panel.js";

const cacheName = "weft-models-v1";

/** About the size of all the files, which is known only after the last has begun. */
const usualBytes = 91e6;

/**
 * Passes the files to `use`. They are kept only if it accepts them, so a bad
 * download is never served twice.
 * @param {URL} folder
 * @param {string[]} names
 * @param {(files: Record<string, Uint8Array>) => Promise<void>} use
 * @param {{signal: AbortSignal, onProgress: (bytes: number, total: number) => void}} options
 */
export async function withModel(folder, names, use, { signal, onProgress }) {
  // Storage may be missing, forbidden or full. That costs only a later download.
  const cache = await globalThis.caches?.open(cacheName).catch(() => undefined);
  /** @type {Record<string, Uint8Array<ArrayBuffer>>} */
  const files = {};
  const fresh = [];
  let bytes = 0;
  /** @param {number} n */
  const count = (n) => onProgress((bytes += n), Math.max(bytes, usualBytes));
  for (const name of names) {
    const url = new URL(name, folder);
    const kept = await cache?.match(url).then((response) => response?.arrayBuffer()).catch(() => undefined);
    files[name] = new Uint8Array(kept ?? (await download(url, signal, count)));
    if (!kept) fresh.push(name);
  }
  try {
    await use(files);
  } catch (error) {
    if (!signal.aborted) await Promise.allSettled(names.map((name) => cache?.delete(new URL(name, folder))));
    throw error;
  }
  await Promise.allSettled(fresh.map((name) => cache?.put(new URL(name, folder), new Response(files[name]))));
}

/**
 * @param {URL} url
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} count Called with the size of each piece.
 */
async function download(url, signal, count) {
  try {
    const response = await fetch(url, { signal, cache: "no-store", referrerPolicy: "no-referrer" });
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    const counter = new TransformStream({
      transform(piece, stream) {
        count(piece.length);
        stream.enqueue(piece);
      },
    });
    return await new Response(response.body?.pipeThrough(counter)).arrayBuffer();
  } catch (cause) {
    throw new Error(`Could not download ${url}: ${messageOf(cause)}`, { cause });
  }
}
