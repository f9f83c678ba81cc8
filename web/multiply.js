// The panel that races the GEMM kernels: a chart, a table and three headlines.

import { drawChart } from "./chart.js";
import { onDevice } from "./device.js";
import { find, html } from "./dom.js";
import { Failure } from "./failure.js";
import { Panel } from "./panel.js";

/** @typedef {{device: string, kernel: string}} Entrant */

/** @typedef {Entrant & {size: number, gflops: number, error: number, correct: boolean}} Result */

/** @param {import("./weft.js").Program} go */
export async function multiplyPanel(go) {
  /** @type {{entrants: Entrant[], sizes: number[]}} */
  let { entrants, sizes } = await go.lineup();
  /** @type {Result[]} */
  let results = [];

  /** @type {import("./panel.js").Job} */
  async function race(signal) {
    ({ entrants, sizes } = await go.lineup()); // a new device may be of another kind
    results = [];
    draw();
    panel.report("Compiling kernels…", 0);
    /** @param {Result} result */
    const onProgress = (result) => {
      results.push(result);
      draw();
      const place = sizes.indexOf(result.size) + (entrants.findIndex((e) => same(e, result)) + 1) / entrants.length;
      panel.report(`Measuring ${result.size} × ${result.size}…`, place / sizes.length);
    };
    await go.multiply({ signal, onProgress });
    const wrong = results.filter((r) => !r.correct).length;
    if (wrong > 0) throw new Failure(`${wrong} of ${results.length} products differ from gonum’s. The table marks them.`);
    const complete = results.length === entrants.length * sizes.length;
    const gaps = complete ? "" : " Those that would take too long here were left out.";
    return `All ${results.length} products match gonum.${gaps}`;
  }
  const panel = new Panel("multiply", onDevice(go, race));

  /** @type {SVGElement} */
  const chart = find(".chart", panel.root);
  function draw() {
    const rows = entrants.map((entrant) => results.filter((r) => same(r, entrant)));
    const lines = rows.map((row) =>
      row.filter((r) => r.correct).map((r) => ({ x: r.size, y: r.gflops, title: `${nameOf(r)}: ${digits(r.gflops)}` })),
    );
    // Only a fast device gets to the last size.
    const shown = results.at(-1)?.size === sizes.at(-1) ? sizes : sizes.slice(0, -1);
    drawTable(panel.root, entrants, shown, rows);
    drawHeadlines(panel.root, entrants[0], results);
    drawChart(chart, shown, lines);
  }
  new ResizeObserver(draw).observe(chart);
  return panel;
}

/**
 * @param {HTMLElement} root
 * @param {Entrant[]} entrants
 * @param {number[]} sizes
 * @param {Result[][]} rows
 */
function drawTable(root, entrants, sizes, rows) {
  const heads = ["GFLOP/s, error", ...sizes].map((text) => html("th", { scope: "col" }, `${text}`));
  find("thead", root).replaceChildren(html("tr", {}, ...heads));
  find("tbody", root).replaceChildren(
    ...entrants.map((entrant, i) =>
      html(
        "tr",
        { class: `series-${i}` },
        html("th", { scope: "row" }, nameOf(entrant)),
        ...sizes.map((size) => cell(rows[i].find((r) => r.size === size))),
      ),
    ),
  );
}

/** @param {Result | undefined} result */
function cell(result) {
  if (!result) return html("td", {}, "–");
  return html(
    "td",
    result.correct ? {} : { class: "wrong" },
    html("b", {}, result.correct ? digits(result.gflops) : "wrong"),
    html("small", {}, result.error.toExponential(0)),
  );
}

/**
 * @param {HTMLElement} root
 * @param {Entrant} lead The default kernel of the page's device.
 * @param {Result[]} results
 */
function drawHeadlines(root, lead, results) {
  const timed = results.filter((r) => r.correct);
  const best = timed.toSorted((a, b) => a.gflops - b.gflops).at(-1);
  const naives = timed.filter((r) => same(r, { ...lead, kernel: "naive" }));
  // The gain is taken at the largest size that both kernels ran.
  const gain = timed
    .filter((r) => same(r, lead))
    .flatMap(({ size, gflops }) => naives.filter((r) => r.size === size).map((naive) => gflops / naive.gflops))
    .at(-1);
  find(".best", root).textContent = best ? digits(best.gflops) : "–";
  find(".best + dd", root).textContent = best ? nameOf(best) : "";
  find(".gain", root).textContent = gain ? `${gain.toFixed(1)}×` : "–";
  find(".gain + dd", root).textContent = gain ? nameOf(lead) : "";
  find(".worst", root).textContent = results.length ? Math.max(...results.map((r) => r.error)).toExponential(0) : "–";
}

/** @type {(a: Entrant, b: Entrant) => boolean} */
const same = (a, b) => a.device === b.device && a.kernel === b.kernel;

/** @param {Entrant} entrant */
const nameOf = ({ device, kernel }) => `${device} ${kernel}`;

/** @param {number} x */
const digits = (x) => x.toFixed(x >= 100 ? 0 : x >= 10 ? 1 : 2);
