// The device that the page computes on, and the card that describes it.

import { find, html } from "./dom.js";
import { Failure } from "./failure.js";
import { patience } from "./patience.js";

/**
 * @typedef {object} Device
 * @property {{name: string, class: string, features: string[], maxBuffer: number}} info
 * @property {string} noWebGPU Why the device is the CPU, if it is.
 * @property {boolean} replaced Whether it stands in for one that was lost.
 * @property {string[]} notices
 */

const replacedNote = "The GPU device was lost, so the page opened a new device.";

/**
 * Opens a device, unless there is one that works, and updates the card.
 * @param {import("./weft.js").Program} go
 * @param {AbortSignal} [signal]
 * @returns {Promise<boolean>} Whether it has replaced a lost one.
 */
export function connect(go, signal) {
  return go.connect(patience(), { signal }).finally(() => showDevice(go));
}

/**
 * Makes a job that starts on a working device, and says so if one was lost.
 * @param {import("./weft.js").Program} go
 * @param {import("./panel.js").Job} job
 * @returns {import("./panel.js").Job}
 */
export function onDevice(go, job) {
  return async (signal) => {
    const replaced = await connect(go, signal);
    try {
      const text = await job(signal).finally(() => showDevice(go));
      return replaced ? `${text} ${replacedNote}` : text;
    } catch (error) {
      throw (await connect(go, signal)) ? new Failure(`${replacedNote} Try again.`, error) : error;
    }
  };
}

/** @param {import("./weft.js").Program} go */
async function showDevice(go) {
  /** @type {Device} */
  const device = await go.device();
  const card = find("#device");
  find(".eyebrow span", card).textContent = device.noWebGPU ? "Running on" : "Running on WebGPU";
  const badge = find(".badge", card);
  badge.hidden = false;
  badge.textContent = device.noWebGPU ? "no WebGPU" : device.info.class;
  badge.classList.toggle("hardware", device.info.class.endsWith("GPU"));
  find("h2", card).textContent = device.noWebGPU ? "The CPU, through WebAssembly" : device.info.name;
  const mebibytes = Math.round(device.info.maxBuffer / 2 ** 20);
  const buffers = mebibytes < 1024 ? `${mebibytes} MiB` : `${Math.round(mebibytes / 102.4) / 10} GiB`;
  const chips = device.noWebGPU ? [] : [...device.info.features, `${buffers} buffers`];
  find(".chips", card).replaceChildren(...chips.map((chip) => html("li", {}, chip)));
  find(".note", card).textContent = [explain(device), ...(device.replaced ? [replacedNote] : []), ...device.notices].join("\n");
}

/** @param {Device} device */
function explain(device) {
  if (device.info.class === "software adapter") {
    return "This adapter emulates a GPU on the CPU. Its results are real, but its speed is not a GPU’s.";
  }
  if (!device.noWebGPU) return "Tensors stay in the GPU’s memory until Go reads them.";
  const reason = device.noWebGPU.replace(/^.*no WebGPU adapter: /, "");
  return `${reason[0].toUpperCase()}${reason.slice(1)}. Everything here still works, on one core.`;
}
