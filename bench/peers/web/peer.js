// Answers the benchmark's requests in the browser. The protocol is described in ../../remote.go.

import { libraries } from "./libraries.js";

/** @typedef {import("./libraries.js").Library} Library */
/** @typedef {import("./libraries.js").Trial} Trial */

/** @type {Map<string, {library: Library, trial?: Trial}>} */
const peers = new Map();

/**
 * @param {string} name
 * @param {any} request
 * @returns {Promise<object>}
 */
async function answer(name, request) {
  if (request.do === "hello") {
    const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter) throw new Error("the browser has no WebGPU adapter");
    const library = await libraries[name]();
    peers.set(name, { library });
    const { vendor, architecture, isFallbackAdapter } = adapter.info;
    const kind = isFallbackAdapter ? "software adapter" : "GPU";
    const version = /Chrome\/(\d+)/.exec(navigator.userAgent)?.[1];
    return { library: library.name, device: `${vendor} ${architecture} (${kind}, Chromium ${version})` };
  }
  const peer = peers.get(name);
  if (!peer) throw new Error(`${name} was not greeted`);
  if (request.do === "prepare") {
    const data = (/** @type {any} */ o) => fetch(`operands/${o.name}`).then((response) => response.arrayBuffer());
    const load = async (/** @type {any} */ o) => ({ ...o, data: new Float32Array(await data(o)) });
    const operands = await Promise.all(request.operands.map(load));
    peer.trial = request.work.dtype === "f32" ? await peer.library.prepare(request.work, operands) : undefined;
    return { unavailable: !peer.trial };
  }
  if (!peer.trial) return {};
  if (request.do === "sample") return { values: [...(await peer.trial.sample(request.at))] };
  if (request.do === "close") {
    await peer.trial.close();
    peer.trial = undefined;
    return {};
  }
  const start = performance.now();
  await peer.trial.run(request.runs);
  return { seconds: (performance.now() - start) / 1000 };
}

/**
 * Carries out one request for a library, and returns the reply as JSON.
 * @param {string} name
 * @param {any} request
 * @returns {Promise<string>}
 */
export async function serve(name, request) {
  return JSON.stringify(await answer(name, request).catch((error) => ({ error: String(error) })));
}
