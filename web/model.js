// Brings the search model's files to the Go program, and keeps in the browser's
// cache each one that the program finds whole.

import { download } from "./download.js";
import { Failure } from "./failure.js";

/**
 * @typedef {object} Options
 * @property {AbortSignal} signal
 * @property {(text: string, fraction?: number) => void} report
 */

const cacheName = "weft-models-v1";

/**
 * Storage may be missing, forbidden or full. That costs only a later download.
 * @template T
 * @param {(cache: Cache) => Promise<T>} use
 * @returns {Promise<T | undefined>}
 */
export async function withCache(use) {
  try {
    return await use(await caches.open(cacheName));
  } catch {
    return undefined;
  }
}

/**
 * @param {import("./weft.js").Program} go
 * @param {URL} folder
 * @returns {Promise<string>} What the next search will download, in a sentence or two.
 */
export async function describeModel(go, folder) {
  /** @type {string[]} */
  const names = await go.missingFiles();
  const kept = await withCache((cache) => Promise.all(names.map((name) => cache.match(new URL(name, folder)))));
  if (names.every((_, i) => kept?.[i])) return "This browser has the model, so a search downloads nothing.";
  const host = folder.origin === location.origin ? "this site" : folder.host;
  return `The first search downloads the model, 91 MB, from ${host}.${kept ? " Your browser keeps it for next time." : ""}`;
}

/**
 * Puts the model on the device, if it is not there.
 * @param {import("./weft.js").Program} go
 * @param {URL} folder
 * @param {Options} options
 */
export async function loadModel(go, folder, options) {
  const { signal, report } = options;
  for (const name of await go.missingFiles({ signal })) {
    report("Fetching the model…", 0);
    await addFile(go, folder, name, options);
    signal.throwIfAborted();
  }
  report("Loading the model onto the device…", 1);
  const damage = await go.loadModel({ signal });
  if (damage) {
    await discard(go, folder, await go.modelFiles());
    throw new Failure("The server’s files are not those of the search model. Tell whoever hosts this page.", damage);
  }
}

/**
 * A stop does not reach the checking and keeping, or it would waste the download.
 * @param {import("./weft.js").Program} go
 * @param {URL} folder
 * @param {string} name
 * @param {Options} options
 */
async function addFile(go, folder, name, { signal, report }) {
  const url = new URL(name, folder);
  const kept = await withCache(async (cache) => (await cache.match(url))?.arrayBuffer());
  if (kept) {
    if (!(await go.addFile(name, kept))) return;
    await withCache((cache) => cache.delete(url));
  }
  const file = await download(url, { signal, onProgress: (progress) => report(...describeProgress(progress)) });
  const damage = await go.addFile(name, file);
  if (damage) {
    // It was checked against the small files before it, so the fault may be theirs.
    const names = await go.modelFiles();
    await discard(go, folder, names.slice(0, names.indexOf(name)));
    throw new Failure(explainDamage(file), damage);
  }
  await withCache((cache) => cache.put(url, new Response(file)));
}

/**
 * Makes the next search download these files anew.
 * @param {import("./weft.js").Program} go
 * @param {URL} folder
 * @param {string[]} names
 */
async function discard(go, folder, names) {
  await go.dropFiles();
  await withCache((cache) => Promise.all(names.map((name) => cache.delete(new URL(name, folder)))));
}

/**
 * @param {import("./download.js").Progress} progress
 * @returns {[text: string, fraction?: number]}
 */
export function describeProgress({ bytes, total, setback }) {
  const doing = setback ? `${setback} Trying again` : "Downloading the model";
  // Only the weights are large enough to be worth counting.
  if (Math.max(bytes, total) < 1e6) return [`${doing}…`, 0];
  const [done, all] = [bytes, total].map((n) => Math.round(n / 1e6));
  return total ? [`${doing}: ${done} of ${all} MB`, bytes / total] : [`${doing}: ${done} MB`, 0];
}

/** @param {Uint8Array} file */
export function explainDamage(file) {
  return /^\s*<[!?a-z]/i.test(new TextDecoder().decode(file.subarray(0, 256)))
    ? "A web page came in place of the model. Sign in if this network asks for that, and try again."
    : "A file of the model arrived incomplete or damaged, and was not kept. Try again.";
}
