// What applies to all charts of a page, and the toolbar that sets it.

import { h } from "../base/dom.js";
import { adjust, change, param } from "../base/route.js";
import { button, searchField, segments, toggle } from "../parts/controls.js";

/** @import { Axis, Range } from "./scale.js" */
/** @typedef {ReturnType<typeof readSettings>} Settings */

const MOST_SMOOTHING = 0.98;
const AXIS_LABELS = { clock: "Clock", elapsed: "Elapsed", step: "Step" };

/** @param {Axis[]} axes The first is the default. */
export function readSettings(axes) {
  const axis = axes.find((axis) => axis === param("x")) ?? axes[0];
  // A zoom is in the units of the axis that the address names.
  const zoom = !param("x") || param("x") === axis ? readZoom() : null;
  const smoothing = Math.max(0, Math.min(Number(param("smooth")) || 0, MOST_SMOOTHING));
  return { axes, axis, zoom, smoothing, ignoresOutliers: Boolean(param("trim")) };
}

/** @returns {Range | null} */
function readZoom() {
  const [low, high] = param("zoom").split("_").map(Number);
  return low < high && Number.isFinite(high - low) ? [low, high] : null;
}

/** @param {Range | null} range */
export function setZoom(range) {
  change({ zoom: range && `${Math.floor(range[0])}_${Math.ceil(range[1])}` });
}

/** @param {Settings} settings */
export function toolbar({ axes, axis, zoom, smoothing }) {
  /** @type {import("../parts/controls.js").Choice[]} */
  const choices = axes.map((axis) => [axis, AXIS_LABELS[axis]]);
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    adjust({ smooth: Number(target.value) ? target.value : null });
  const limits = { type: "range", min: 0, max: MOST_SMOOTHING, step: 0.02 };
  const slider = h("input", { ...limits, value: String(smoothing), oninput });
  const figure = h("span.figure", { "aria-hidden": true }, smoothing.toFixed(2));
  return h(
    "div.toolbar",
    null,
    searchField("metric", "Filter metrics"),
    segments("Horizontal axis", choices, axis, (x) => change({ x, zoom: null })),
    h("label.slider", null, "Smoothing", slider, figure),
    toggle("trim", "Ignore outliers"),
    h("span.spacer"),
    zoom ? button("shrink", "Reset zoom", () => setZoom(null)) : h("span.hint", null, "Drag on a chart to zoom"),
  );
}
