// The panel that runs the library's case table, with a mark for each case.

import { showDevice } from "./device.js";
import { find, html } from "./dom.js";
import { Panel } from "./panel.js";

/** @typedef {{name: string, group: string}} Case */

/** @typedef {{index: number, outcome: "passed" | "skipped" | "failed", reason: string}} Verdict */

/** @param {import("./weft.js").Program} go */
export async function verifyPanel(go) {
  /** @type {Case[][]} */
  const [quick, whole] = await Promise.all([go.cases(false), go.cases(true)]);
  /** @type {HTMLInputElement} */
  const everything = find("#everything");
  const chosen = () => (everything.checked ? whole : quick);

  const panel = new Panel("verify", async (signal) => {
    const cases = chosen();
    const mark = drawCases(panel.root, cases);
    const counts = { passed: 0, skipped: 0, failed: 0 };
    /** @type {(index: number) => void} */
    const announce = (index) => panel.report(`${index + 1} of ${cases.length}: ${cases[index].name}`, index / cases.length);
    /** @param {Verdict} verdict */
    const onProgress = (verdict) => {
      counts[verdict.outcome]++;
      mark(verdict);
      if (verdict.index + 1 < cases.length) announce(verdict.index + 1);
    };
    announce(0);
    await go.verify(cases === whole, { signal, onProgress }).finally(() => showDevice(go));
    if (counts.failed > 0) throw new Error(`${counts.failed} of ${cases.length} cases failed.`);
    const skipped = counts.skipped > 0 ? ` ${counts.skipped} need a type that this device lacks, and were skipped.` : "";
    return `${counts.passed} cases passed and none failed.${skipped}`;
  });

  function prepare() {
    drawCases(panel.root, chosen());
    panel.report(`${chosen().length} cases. Most compile a shader, which is slow on a software adapter.`);
  }
  find(".choices", panel.root).onchange = async () => {
    await panel.reset();
    prepare();
  };
  prepare();
}

/**
 * Draws the cases as not yet run.
 * @param {HTMLElement} root
 * @param {Case[]} cases
 * @returns {(verdict: Verdict) => void} Marks one of them.
 */
function drawCases(root, cases) {
  const stitches = cases.map(({ name }) => html("i", { title: name }));
  const groups = new Map(
    [...new Set(cases.map((c) => c.group))].map((group) => {
      const own = stitches.filter((_, i) => cases[i].group === group);
      return [group, { own, passed: 0, tally: html("span", { class: "tally" }, `0 / ${own.length}`) }];
    }),
  );
  find(".groups", root).replaceChildren(
    ...[...groups].map(([name, { own, tally }]) =>
      html("li", {}, html("span", {}, name), tally, html("span", { class: "stitches", "aria-hidden": "true" }, ...own)),
    ),
  );
  const failures = find(".failures", root);
  failures.replaceChildren();

  return ({ index, outcome, reason }) => {
    stitches[index].className = outcome;
    const group = groups.get(cases[index].group);
    if (group && outcome === "passed") group.tally.textContent = `${++group.passed} / ${group.own.length}`;
    if (outcome === "failed") failures.append(html("li", {}, `${cases[index].name}: ${reason}`));
  };
}
