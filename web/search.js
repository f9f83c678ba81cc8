// The panel that ranks pasted text against a question.

import { find, html } from "./dom.js";
import { withModel } from "./model.js";
import { Panel } from "./panel.js";

/** Characters in a passage: a few sentences, which the model reads whole in most scripts. */
const passageLength = 400;

/** Bounds on a search, so that the slowest device ends it in minutes. */
const maxCharacters = 200_000;
const maxPassages = 1000;

/** @param {import("./weft.js").Program} go */
export function searchPanel(go) {
  let loaded = false;

  const panel = new Panel("search", async (signal) => {
    const matches = find(".matches", panel.root);
    const query = /** @type {HTMLInputElement} */ (find("#query")).value.trim();
    if (!query) throw new Error("Type a question first.");
    const passages = passagesOf(/** @type {HTMLTextAreaElement} */ (find("#text")).value);
    if (!loaded) await loadModel(go, panel, signal);
    loaded = true;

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
  });
  find("#query").onkeydown = (event) => {
    // Left alone, Enter would press the button, which says Stop during a search.
    if (event.key !== "Enter" || event.isComposing || panel.root.dataset.state !== "running") return;
    event.preventDefault();
    if (loaded) panel.start();
  };
  panel.report("Paste anything. Each line is a passage, and long ones are split between sentences.");
}

/**
 * @param {import("./weft.js").Program} go
 * @param {Panel} panel
 * @param {AbortSignal} signal
 */
async function loadModel(go, panel, signal) {
  /** @param {Record<string, Uint8Array>} files */
  const use = (files) => {
    panel.report("Loading the model onto the device…", 1);
    return go.loadModel(files, { signal });
  };
  panel.report("Fetching the model…", 0);
  await withModel(new URL(panel.root.dataset.model ?? "", document.baseURI), await go.modelFiles(), use, {
    signal,
    onProgress: (bytes, total) =>
      panel.report(`Downloading the model: ${Math.round(bytes / 1e6)} of ${Math.round(total / 1e6)} MB`, bytes / total),
  });
}

/**
 * @param {string} text
 * @returns {string[]} Its distinct passages.
 */
function passagesOf(text) {
  if (text.length > maxCharacters) {
    throw new Error(`The text has ${text.length} characters, and this page takes ${maxCharacters}.`);
  }
  const passages = new Set(text.split("\n").flatMap(splitLine).map((passage) => passage.trim()));
  passages.delete("");
  if (passages.size === 0) throw new Error("Paste some text first.");
  if (passages.size > maxPassages) {
    throw new Error(`The text has ${passages.size} passages, and this page takes ${maxPassages}.`);
  }
  return [...passages];
}

/** The longest piece that ends with the line, else a sentence, else a word, else anywhere. */
const piece = new RegExp(
  ["$", "(?:[.!?]\\s|[。！？])", "\\s", ""].map((end) => `.{1,${passageLength}}${end}`).join("|"),
  "gsu",
);

/** @param {string} line */
function splitLine(line) {
  return line.match(piece) ?? [];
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
