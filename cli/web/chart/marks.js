// Each run has a colour and a shape. Their counts share no factor, so forty runs all differ.

import { h } from "../base/dom.js";

const COLOURS = 8;
const SHAPES = [
  "M-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
  "M-3.3-3.3h6.6v6.6h-6.6z",
  "M0-4.4L4.4 3.4H-4.4z",
  "M0-4.6L4.6 0L0 4.6L-4.6 0z",
  "M0 4.4L4.4-3.4H-4.4z",
];

/** @param {number} run */
export const colourOf = (run) => ({ color: `var(--run-${run % COLOURS})` });

/** @param {number} run @param {number} x @param {number} y */
export function marker(run, x, y) {
  const transform = `translate(${x.toFixed(1)} ${y.toFixed(1)})`;
  return h("path.marker", { d: SHAPES[run % SHAPES.length], transform, style: colourOf(run) });
}

/**
 * For legends and tables.
 * @param {number} run
 */
export function swatch(run) {
  const props = { viewBox: "0 0 20 12", "aria-hidden": true, style: colourOf(run) };
  return h("svg.swatch", props, h("path.line", { d: "M1 6h18" }), marker(run, 10, 6));
}
