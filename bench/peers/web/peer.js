// Answers the benchmark's requests in the browser. The protocol is described in ../../remote.go.

import { libraries } from "./libraries.js";

/** @typedef {import("./libraries.js").Library} Library */
/** @typedef {import("./libraries.js").Trial} Trial */

/** @type {Map<string, {library: Library, trial?: Trial}>} */
const peers = new Map();

/**
 * @param {boolean} webgpu
 * @returns {Promise<string>}
 */
async function describeDevice(webgpu) {
  const browser = `Chromium ${/Chrome\/(\d+)/.exec(navigator.userAgent)?.[1]}`;
  if (!webgpu) return `WebAssembly (one thread, ${browser})`;
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("the browser has no WebGPU adapter");
  const { vendor, architecture, isFallbackAdapter } = adapter.info;
  return `${vendor} ${architecture} (${isFallbackAdapter ? "software adapter" : "GPU"}, ${browser})`;
}

/**
 * @param {string} name
 * @param {boolean} webgpu
 * @param {any} request
 * @returns {Promise<object>}
 */
async function answer(name, webgpu, request) {
  if (request.do === "hello") {
    const device = await describeDevice(webgpu);
    const library = await libraries[name](webgpu);
    peers.set(name, { library });
    return { library: library.name, device };
  }
  const peer = peers.get(name);
  if (!peer) throw new Error(`${name} was not greeted`);
  if (request.do === "prepare") {
    const data = (/** @type {any} */ o) => fetch(`operands/${o.name}`).then((response) => response.arrayBuffer());
    const load = async (/** @type {any} */ o) => ({ ...o, data: new Float32Array(await data(o)) });
    const operands = await Promise.all((request.operands ?? []).map(load));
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
 * @param {boolean} webgpu whether the page's libraries run on WebGPU, or else on the CPU
 * @param {any} request
 * @returns {Promise<string>}
 */
export async function serve(name, webgpu, request) {
  return JSON.stringify(await answer(name, webgpu, request).catch((error) => ({ error: String(error) })));
}
