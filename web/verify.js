// The panel that runs the library's case table, with a mark for each case.

import { onDevice } from "./device.js";
import { find, html } from "./dom.js";
import { Failure } from "./failure.js";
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

  /** @type {import("./panel.js").Job} */
  async function verify(signal) {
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
    await go.verify(cases === whole, { signal, onProgress }).catch((error) => {
      if (!signal.aborted) throw error;
    });
    const { passed, skipped, failed } = counts;
    const skips = skipped > 0 ? ` ${skipped} need a type that this device lacks, and were skipped.` : "";
    if (signal.aborted) {
      const ran = `${passed + skipped + failed} of ${cases.length} cases`;
      return `Stopped after ${ran}: ${passed} passed and ${failed || "none"} failed.${skips}`;
    }
    if (failed > 0) throw new Failure(`${failed} of ${cases.length} cases failed, as listed below.${skips}`);
    return `${passed} cases passed and none failed.${skips}`;
  }
  const panel = new Panel("verify", onDevice(go, verify));

  function prepare() {
    drawCases(panel.root, chosen());
    panel.reset(`${chosen().length} cases. Most compile a shader, which is slow on a software adapter.`);
  }
  find(".choices", panel.root).onchange = prepare;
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
