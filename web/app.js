// Starts the Go program in wasm/demo on a Worker, and connects the panels to it.

import { chatPanel } from "./chat.js";
import { connect } from "./device.js";
import { find } from "./dom.js";
import { keepDraft } from "./draft.js";
import { multiplyPanel } from "./multiply.js";
import { scenePanel } from "./scene.js";
import { searchPanel } from "./search.js";
import { verifyPanel } from "./verify.js";
import { load } from "./weft.js";

keepDraft(find("#text"));
keepDraft(find("#query"));

export const loadProgram = () => load("demo.wasm", { worker: true });

/** @param {import("./weft.js").Program} go */
export async function startPanels(go) {
  await connect(go);
  // The race goes first, or it would stop whatever the visitor had just started.
  (await multiplyPanel(go)).start();
  scenePanel();
  await Promise.all([verifyPanel(go), searchPanel(go), chatPanel(go)]);
}
