// The card that says what the page computes on.

import { find, html } from "./dom.js";
import { messageOf } from "./panel.js";

/**
 * @typedef {object} Device
 * @property {{name: string, class: string, features: string[], maxBuffer: number}} info
 * @property {string} noWebGPU Why the device is the CPU, if it is.
 * @property {string[]} notices
 */

/** @param {import("./weft.js").Program} go */
export async function showDevice(go) {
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
  find(".note", card).textContent = [explain(device), ...device.notices].join("\n");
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

/** @param {unknown} error Why the Go program did not start. */
export function showFailure(error) {
  find("#device h2").textContent = "The demo could not start";
  find("#device .note").replaceChildren(html("span", { class: "wrong" }, messageOf(error)));
}
