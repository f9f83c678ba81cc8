// The panel that ranks pasted text against a question.

import { onDevice } from "./device.js";
import { find, html } from "./dom.js";
import { Failure } from "./failure.js";
import { describeModel, loadModel } from "./model.js";
import { Panel } from "./panel.js";

/** Bounds on a search, so that the slowest device ends it in minutes. */
const maxCharacters = 200_000;
const maxPassages = 1000;

/** @param {import("./weft.js").Program} go */
export async function searchPanel(go) {
  /** @type {AbortSignal | undefined} The search that is waiting for the model, and will read the form afterwards. */
  let waiting;
  const isWaiting = () => waiting?.aborted === false;

  /** @type {import("./panel.js").Job} */
  async function search(signal) {
    matches.replaceChildren();
    await readForm(go, signal); // refuses before a long download, not after
    waiting = signal;
    try {
      await loadModel(go, folder(), { signal, report: (text, fraction) => panel.report(text, fraction) });
    } finally {
      await showNote();
      waiting = undefined;
    }
    const { query, passages } = await readForm(go, signal);

    const start = performance.now();
    panel.report("Reading the text…", 0);
    /** @type {{index: number, score: number}[]} */
    const best = await go.search(query, passages, {
      signal,
      onProgress: (/** @type {number} */ fraction) => panel.report("Reading the text…", fraction),
    });
    matches.replaceChildren(...best.map(({ index, score }) => drawMatch(passages[index], score)));
    const seconds = ((performance.now() - start) / 1000).toFixed(2);
    return `Ranked ${passages.length} ${passages.length === 1 ? "passage" : "passages"} by cosine similarity in ${seconds} s.`;
  }
  const panel = new Panel("search", onDevice(go, search));
  const matches = find(".matches", panel.root);
  const folder = () => new URL(panel.root.dataset.model ?? "", document.baseURI);
  const showNote = async () => (find(".empty span", panel.root).textContent = await describeModel(go, folder()));

  /** Drops the results, and any ranking under way, which belong to what the form held before. */
  function forget() {
    matches.replaceChildren();
    if (!isWaiting()) panel.reset("Each paragraph, or line of a list, is a passage.");
  }
  const form = find("form", panel.root);
  form.oninput = forget;
  // Enter submits the form. It does not press the button, which says Stop during a search.
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!isWaiting()) panel.start();
    panel.reveal();
  };
  forget();
  await showNote();
}

/**
 * @param {import("./weft.js").Program} go
 * @param {AbortSignal} signal
 * @returns {Promise<{query: string, passages: string[]}>}
 */
async function readForm(go, signal) {
  const query = /** @type {HTMLInputElement} */ (find("#query")).value.trim();
  const text = /** @type {HTMLTextAreaElement} */ (find("#text")).value;
  if (!query) throw new Failure("Type a question first.");
  if (text.length > maxCharacters) {
    throw new Failure(`The text has ${text.length} characters, and this page takes ${maxCharacters}. Shorten it.`);
  }
  const passages = await go.passages(text, { signal });
  if (passages.length === 0) throw new Failure("Paste some text first.");
  if (passages.length > maxPassages) {
    throw new Failure(`The text has ${passages.length} passages, and this page takes ${maxPassages}. Shorten it.`);
  }
  return { query, passages };
}

/**
 * @param {string} passage
 * @param {number} score
 */
function drawMatch(passage, score) {
  const bar = html("i");
  bar.style.setProperty("--score", `${100 * Math.max(0, score)}%`);
  return html("li", {}, html("span", { dir: "auto" }, passage), bar, html("data", { value: score }, score.toFixed(2)));
}
