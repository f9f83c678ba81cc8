// Starts the Go program in wasm/demo/chat when it is first needed, and gives it a model.

import { download } from "./download.js";
import { Failure } from "./failure.js";
import { describeProgress, explainDamage, withCache } from "./model.js";
import { patience } from "./patience.js";
import { load } from "./weft.js";

/** @typedef {import("./weft.js").Program} Program */
/** @typedef {import("./model.js").Options} Options */

/**
 * @typedef {object} Choice
 * @property {URL} folder Where the page's own model is.
 * @property {File | undefined} file The visitor's, to use in its place.
 * @property {boolean} webGPU
 */

/** The fewest files that make SmolLM2. */
const modelFiles = ["config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"];

/** WebAssembly has 4 GiB in all, and running out of it ends the program. */
const maxBytesOnCPU = 2.5e9;

/** @type {Promise<Program> | undefined} */
let program;

/** @type {Choice | undefined} What the program holds. */
let loaded;

/**
 * @param {Choice} choice
 * @param {Options} options
 * @returns {Promise<Program>} The program, with that model on that device.
 */
export async function loadChat(choice, options) {
  const { folder, file, webGPU } = choice;
  const { signal, report } = options;
  if (file && !webGPU && file.size > maxBytesOnCPU) {
    throw new Failure(`On the CPU this page takes files of up to ${maxBytesOnCPU / 1e9} GB. Choose WebGPU, or a smaller model.`);
  }
  const go = await startProgram(options);
  if (loaded && loaded.file === file && loaded.webGPU === webGPU) return go;
  loaded = undefined;
  const blobs = file ? { "model.gguf": file } : await fetchModel(go, folder, options);
  const onProgress = (/** @type {number} */ fraction) => report("Loading the model onto the device…", fraction);
  onProgress(0);
  const damage = await go.load(blobs, { webGPU, patience: patience() }, { signal, onProgress }).catch(async (error) => {
    await recover();
    throw new Failure("The device could not take the model. Try again, or choose the other device or a smaller model.", error);
  });
  if (damage && file) throw new Failure("This page cannot chat with that file. Choose another.", damage);
  if (damage) {
    await withCache((cache) => Promise.all(modelFiles.map((name) => cache.delete(new URL(name, folder)))));
    throw new Failure("The server’s files are not those of the chat model. Tell whoever hosts this page.", damage);
  }
  loaded = choice;
  return go;
}

/** Makes the next message start on a new device, and in a new program if this one has ended. */
export async function recover() {
  loaded = undefined;
  await program?.then((go) => go.messages()).catch(() => (program = undefined));
}

/**
 * @param {Options} options
 * @returns {Promise<Program>}
 */
function startProgram({ signal, report }) {
  if (!program) report("Fetching the program…", 0);
  const starting = (program ??= load("chat.wasm", { worker: true }));
  const timer = setTimeout(() => report("Still fetching the program. If the connection has stalled, reload the page.", 0), patience());
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    starting.then(resolve, (error) => {
      program = undefined;
      reject(new Failure("The chat could not be loaded. Check the connection, and try again.", error));
    });
  }).finally(() => clearTimeout(timer));
}

/**
 * A stop does not reach the checking and keeping, or it would waste the download.
 * @param {Program} go
 * @param {URL} folder
 * @param {Options} options
 */
async function fetchModel(go, folder, { signal, report }) {
  /** @type {Record<string, Blob>} */
  const blobs = {};
  for (const name of modelFiles) {
    const url = new URL(name, folder);
    let blob = await withCache(async (cache) => (await cache.match(url))?.blob());
    if (!blob || (await go.checkFile(name, blob))) {
      const file = await download(url, { signal, onProgress: (progress) => report(...describeProgress(progress)) });
      blob = new Blob([file]);
      const damage = await go.checkFile(name, blob);
      if (damage) throw new Failure(explainDamage(file), damage);
      await withCache((cache) => cache.put(url, new Response(blob)));
    }
    blobs[name] = blob;
    signal.throwIfAborted();
  }
  return blobs;
}

/**
 * @param {Choice} choice
 * @returns {Promise<string>} What the first message will download, in a sentence or two.
 */
export async function describeChoice({ folder, file }) {
  if (file) return "The file is read from your disk, and is not uploaded.";
  const kept = await withCache((cache) => Promise.all(modelFiles.map((name) => cache.match(new URL(name, folder)))));
  if (kept?.every(Boolean)) return "This browser has the model already.";
  const host = folder.origin === location.origin ? "this site" : folder.host;
  return `The first message downloads the model, 271 MB, from ${host}.${kept ? " Your browser keeps it for next time." : ""}`;
}
