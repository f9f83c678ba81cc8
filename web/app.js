// Starts the Go program in wasm/demo on a Worker, and connects the panels to it.

import { showDevice, showFailure } from "./device.js";
import { multiplyPanel } from "./multiply.js";
import { scenePanel } from "./scene.js";
import { searchPanel } from "./search.js";
import { verifyPanel } from "./verify.js";
import { load } from "./weft.js";

const buttons = [...document.querySelectorAll("button")];
for (const button of buttons) button.disabled = true;

try {
  const go = await load("demo.wasm", { worker: true });
  await showDevice(go);
  await verifyPanel(go);
  searchPanel(go);
  scenePanel();
  (await multiplyPanel(go)).start();
  for (const button of buttons) button.disabled = false;
} catch (error) {
  showFailure(error);
}
