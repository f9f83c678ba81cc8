// Starts the Go program in wasm/demo/scene, inside the frame that scene.js makes.

import { load } from "./weft.js";

// Ebitengine swallows every key and wheel event on its canvas, which would trap
// the keyboard's focus and stop the page from scrolling.
addEventListener("keydown", (event) => {
  if (event.key === "Tab" || event.ctrlKey || event.metaKey || event.altKey) event.stopPropagation();
}, true);
addEventListener("wheel", (event) => event.stopPropagation(), { capture: true, passive: true });

// It hears only the canvas's events, so it would miss a button released elsewhere.
addEventListener("pointerdown", ({ target, pointerId }) => {
  if (target instanceof HTMLCanvasElement) target.setPointerCapture(pointerId);
});
// Nor does it know that the browser may cancel a touch, in place of ending it.
addEventListener("touchcancel", ({ target, targetTouches }) => {
  target?.dispatchEvent(Object.assign(new Event("touchend"), { targetTouches }));
});

Object.assign(window, { program: load("scene.wasm") });
