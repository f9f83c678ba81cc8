// Starts the Go program in wasm/demo/scene, inside the frame that scene.js makes.

import { load } from "./weft.js";

// Ebitengine swallows every key and wheel event on its canvas, which would trap
// the keyboard's focus and stop the page from scrolling.
addEventListener("keydown", (event) => {
  if (event.key === "Tab" || event.ctrlKey || event.metaKey || event.altKey) event.stopPropagation();
}, true);
addEventListener("wheel", (event) => event.stopPropagation(), { capture: true, passive: true });

Object.assign(window, { program: load("scene.wasm") });
