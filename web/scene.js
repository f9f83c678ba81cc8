// The panel that shows the live scene. Ebitengine takes over the document that
// it runs in, so the scene gets a frame; removing the frame frees all it held.

import { find, html } from "./dom.js";
import { Panel } from "./panel.js";

/** @typedef {{patterns: string[], pattern: number, steps: number, width: number, height: number}} Status */

export function scenePanel() {
  /** @type {Panel} */
  const panel = new Panel("scene", async (signal) => {
    const stage = find(".stage", panel.root);
    const frame = html("iframe", { src: "frame.html", title: "The reaction-diffusion scene" });
    try {
      panel.report("Loading the scene…");
      stage.append(frame);
      return await follow(panel, await programIn(frame, signal), signal);
    } finally {
      frame.remove();
      stage.classList.remove("focused");
      find(".controls", panel.root).hidden = true;
      find(".rate", panel.root).textContent = "";
    }
  });
  panel.report("The scene is a second Go program, fetched when you start it.");
}

/**
 * @param {HTMLIFrameElement} frame
 * @param {AbortSignal} signal
 * @returns {Promise<import("./weft.js").Program>}
 */
function programIn(frame, signal) {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    frame.onload = () => {
      const inner = /** @type {Window & {program?: Promise<import("./weft.js").Program>}} */ (frame.contentWindow);
      // The page's :focus-within does not see into a frame.
      inner.onfocus = inner.onblur = ({ type }) => frame.parentElement?.classList.toggle("focused", type === "focus");
      if (inner.program) inner.program.then(resolve, reject);
      else reject(new Error("The scene did not load."));
    };
  });
}

/**
 * Keeps the controls and the rate in step with the scene, until it fails or is stopped.
 * @param {Panel} panel
 * @param {import("./weft.js").Program} go
 * @param {AbortSignal} signal
 * @returns {Promise<never>}
 */
async function follow(panel, go, signal) {
  /** @type {Status} */
  let status = await go.status();
  const radios = drawControls(panel.root, go, status.patterns);
  panel.report(`Running on a grid of ${status.width} × ${status.height} cells.`);
  for (;;) {
    radios[status.pattern].checked = true;
    const before = { steps: status.steps, time: performance.now() };
    await new Promise((resolve) => setTimeout(resolve, 500));
    signal.throwIfAborted();
    status = await go.status();
    const rate = (1000 * (status.steps - before.steps)) / (performance.now() - before.time);
    find(".rate", panel.root).textContent = `${Math.round(rate)} steps a second`;
  }
}

/**
 * @param {HTMLElement} root
 * @param {import("./weft.js").Program} go
 * @param {string[]} patterns
 */
function drawControls(root, go, patterns) {
  const radios = patterns.map((_, i) => {
    const radio = html("input", { type: "radio", name: "pattern" });
    radio.onchange = () => go.choose(i);
    return radio;
  });
  find(".choices", root).replaceChildren(...radios.map((radio, i) => html("label", {}, radio, patterns[i])));
  find(".clear", root).onclick = () => go.clear();
  find(".controls", root).hidden = false;
  return radios;
}
