// Turns a stored series into a line on the chosen axis.

/** @import { Curves, Series } from "../base/types.js" */
/** @import { Axis } from "./scale.js" */

/** @typedef {{label: string, number: number, curves: Curves}} Source A job. Its number chooses its colour and shape. */

/**
 * @typedef {object} Point
 * @property {number} x
 * @property {number} value
 * @property {number} smooth
 * @property {number} time
 * @property {number | null} step
 * @property {string | null} restart Its cause, if there was one since the point before.
 */

/** @typedef {{source: Source, points: Point[], restarts: number[]}} Line */

export const PROGRESS = "progressPercentage";

/** @param {string} name */
export const titleOf = (name) => (name === PROGRESS ? "Progress, %" : name);

/** @param {Curves} curves */
export const hasSteps = (curves) =>
  curves.series.some(({ points }) => points.some(([, , step]) => typeof step === "number"));

/** @param {Source} source @param {Series} series @param {Axis} axis @param {number} smoothing @returns {Line} */
export function lineOf(source, series, axis, smoothing) {
  const { restarts, restartCauses, start } = source.curves;
  const origin = axis === "elapsed" ? (start ?? series.points[0]?.[0] ?? 0) : 0;
  const placed = series.points.filter(([, , step]) => axis !== "step" || typeof step === "number");
  const average = movingAverage(series.name === PROGRESS ? 0 : smoothing);
  const points = placed.map(([time, stored, counter], index) => {
    const step = typeof counter === "number" ? counter : null;
    const before = placed[index - 1]?.[0] ?? Infinity;
    const passed = restarts.findLastIndex((restart) => before < restart && restart <= time);
    const restart = passed < 0 ? null : (restartCauses[passed]?.cause ?? "cause unknown");
    const value = Number(stored);
    const x = axis === "step" ? (step ?? 0) : time - origin;
    return { x, value, smooth: average(value), time, step, restart };
  });
  // A restart has no step of its own, so it is marked at the one that training resumed from.
  const resumed = points.filter((point) => point.restart).map((point) => point.x);
  // One before the first report interrupts no curve, and would only stretch the axis.
  const times = restarts.filter((time) => time > (start ?? Infinity)).map((time) => time - origin);
  return { source, points, restarts: axis === "step" ? resumed : times };
}

/**
 * An exponential one, divided by its weights so that it starts at the first value. A NaN passes by.
 * @param {number} keep
 */
function movingAverage(keep) {
  let [average, weights] = [0, 0];
  return (/** @type {number} */ value) => {
    if (!Number.isFinite(value) || keep === 0) return value;
    weights = weights * keep + 1;
    average = average * (1 - 1 / weights) + value / weights;
    return average;
  };
}

/** @param {Point[]} points @param {number} x @returns {Point | undefined} */
export function nearest(points, x) {
  // Steps repeat after a restart, so they aren't sorted. The later point wins.
  return points.reduce((best, point) => (Math.abs(point.x - x) <= Math.abs(best.x - x) ? point : best), points[0]);
}

/**
 * The metrics that deserve a chart, the most telling first. A counter that stands still, such as a total, doesn't.
 * @param {Curves[]} runs
 * @param {{withCounters: boolean}} options
 */
export function chartNames(runs, { withCounters }) {
  const all = runs.flatMap((curves) => curves.series);
  const isCounter = (/** @type {Series} */ series) => series.role === "counter" && series.name !== PROGRESS;
  const moves = (/** @type {Series} */ { points }) => points.some(([, value]) => value !== points[0][1]);
  const counters = withCounters ? all.filter(isCounter).filter(moves) : [];
  const ordered = [...all.filter((series) => !isCounter(series)), ...counters];
  return [...new Set([...runs.flatMap((curves) => curves.featured), ...ordered.map((series) => series.name)])];
}
