// A line chart, drawn at its element's size so that its text never scales.

import { svg } from "./dom.js";

const margin = { top: 16, right: 16, bottom: 24, left: 36 };

/**
 * @param {SVGElement} chart
 * @param {number[]} xs Evenly spaced along the axis.
 * @param {{x: number, y: number, title: string}[][]} lines The first is drawn on top.
 */
export function drawChart(chart, xs, lines) {
  const { width, height } = chart.getBoundingClientRect();
  const ticks = roundTicks(Math.max(0, ...lines.flat().map(({ y }) => y)) || 1);
  const inset = margin.left + 16;
  /** @param {number} x */
  const left = (x) => inset + (xs.indexOf(x) / (xs.length - 1)) * (width - inset - margin.right);
  /** @param {number} y */
  const top = (y) => margin.top + (1 - y / ticks[ticks.length - 1]) * (height - margin.top - margin.bottom);

  const grid = ticks.flatMap((y) => [
    svg("line", { x1: margin.left, x2: width, y1: top(y), y2: top(y) }),
    svg("text", { x: margin.left - 8, y: top(y) + 4, "text-anchor": "end" }, y >= 1000 ? `${y / 1000}k` : `${y}`),
  ]);
  const labels = xs.map((x) => svg("text", { x: left(x), y: height - 4, "text-anchor": "middle" }, `${x}`));
  const series = lines.map((points, i) =>
    svg(
      "g",
      { class: `series-${i}` },
      svg("polyline", { points: points.map(({ x, y }) => `${left(x)},${top(y)}`).join(" ") }),
      ...points.map(({ x, y, title }) => svg("circle", { cx: left(x), cy: top(y), r: 5 }, svg("title", {}, title))),
    ),
  );
  chart.replaceChildren(...grid, ...labels, ...series.reverse());
}

/**
 * @param {number} max
 * @returns {number[]} Up to six round numbers, from zero to at least max.
 */
function roundTicks(max) {
  const power = 10 ** Math.floor(Math.log10(max / 5));
  const step = power * ([1, 2, 5].find((factor) => 5 * factor * power >= max) ?? 10);
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, i) => Number((i * step).toPrecision(3)));
}
