// The panel that shows the live scene. Ebitengine takes over the document that
// it runs in, so the scene gets a frame; removing the frame frees all it held.

import { find, html } from "./dom.js";
import { Failure } from "./failure.js";
import { Panel } from "./panel.js";
import { patience } from "./patience.js";

/** @typedef {{patterns: string[], pattern: number, steps: number, width: number, height: number}} Status */

export function scenePanel() {
  /** @type {Panel} */
  const panel = new Panel("scene", async (signal) => {
    const stage = find(".stage", panel.root);
    const frame = html("iframe", { src: "frame.html", title: "The reaction-diffusion scene" });
    panel.report("Loading the scene…");
    const slow = "The scene is slow to load. If the connection has stalled, stop it and start it again.";
    const timer = setTimeout(() => panel.report(slow), patience());
    try {
      stage.append(frame);
      const go = await programIn(frame, signal).catch((error) => {
        throw new Failure("The scene could not be loaded. Check the connection, and start it again.", error);
      });
      clearTimeout(timer);
      // Ebitengine reloads the frame if it loses WebGL, and then the old program never answers.
      const reloaded = new AbortController();
      frame.onload = () => reloaded.abort(new Error("the WebGL context was lost"));
      const ending = AbortSignal.any([signal, reloaded.signal]);
      return await Promise.race([follow(panel, go, ending), aborted(ending)]).catch((error) => {
        const what = "The scene cannot run, as happens when the GPU is reset or WebGL is off.";
        throw new Failure(`${what} Start it again, which opens a new device.`, error);
      });
    } finally {
      clearTimeout(timer);
      if (document.activeElement === frame) find(".run", panel.root).focus({ preventScroll: true });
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
async function programIn(frame, signal) {
  await Promise.race([new Promise((resolve) => (frame.onload = resolve)), aborted(signal)]);
  const inner = /** @type {Window & {program?: Promise<import("./weft.js").Program>}} */ (frame.contentWindow);
  // The page's :focus-within does not see into a frame.
  inner.onfocus = inner.onblur = ({ type }) => frame.parentElement?.classList.toggle("focused", type === "focus");
  if (!inner.program) throw new Error("frame.html or one of its scripts is missing");
  return Promise.race([inner.program, aborted(signal)]);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<never>}
 */
function aborted(signal) {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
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
  await go.start(patience());
  /** @type {Status} */
  let status = await go.status();
  const radios = drawControls(panel.root, go, status.patterns);
  // Left on the button, the Space that should paint would press Stop.
  if (document.activeElement?.matches("body, #scene *")) focusStage(panel.root);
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
  const choices = find(".choices", root);
  choices.replaceChildren(...radios.map((radio, i) => html("label", {}, radio, patterns[i])));
  // The keys go back to painting, except while they are moving among the patterns.
  choices.onpointerup = () => setTimeout(() => focusStage(root));
  find(".clear", root).onclick = () => {
    go.clear();
    focusStage(root);
  };
  find(".controls", root).hidden = false;
  return radios;
}

/** @param {HTMLElement} root */
function focusStage(root) {
  root.querySelector("iframe")?.contentDocument?.querySelector("canvas")?.focus({ preventScroll: true });
}
