// From values to pixels, and where an axis has its ticks.

import { clock, formatted, number, span } from "../base/format.js";

/** @typedef {[low: number, high: number]} Range */
/** @typedef {{value: number, label: string}} Tick */
/** @typedef {"clock" | "elapsed" | "step"} Axis */

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
];
const HOUR_AND_MINUTE = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const MONTH_AND_DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });

/** @param {Range} values @param {Range} pixels @param {boolean} [isLog] */
export function scale(values, [from, to], isLog = false) {
  // Halved, because the distance between two finite numbers can overflow.
  const bend = isLog ? Math.log10 : (/** @type {number} */ value) => value / 2;
  const [low, high] = values.map(bend);
  return (/** @type {number} */ value) => from + ((bend(value) - low) / (high - low || 1)) * (to - from);
}

/** @param {number[]} values @returns {Range | null} */
export function extent(values) {
  return values.length ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))] : null;
}

/**
 * With a margin, so that the extremes and a flat line stay clear of the frame.
 * @param {Range} range
 * @param {boolean} isLog
 * @returns {Range}
 */
export function padded([low, high], isLog) {
  if (isLog) {
    const factor = 10 ** ((Math.log10(high) - Math.log10(low)) * 0.05 || 0.3);
    return [Math.max(low / factor, Number.MIN_VALUE), Math.min(high * factor, Number.MAX_VALUE)];
  }
  const margin = high * 0.05 - low * 0.05 || Math.abs(high) * 0.1 || 1;
  return [Math.max(low - margin, low >= 0 ? 0 : -Number.MAX_VALUE), Math.min(high + margin, Number.MAX_VALUE)];
}

/**
 * The smallest of 1, 2 or 5 times a power of ten that is at least this.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/** @param {Range} range @param {number} step @param {number} [offset] */
function multiples([low, high], step, offset = 0) {
  const first = Math.ceil((low - offset) / step);
  const length = Math.min(Math.floor((high - offset) / step) - first + 1, 50);
  return Array.from({ length }, (_, index) => (first + index) * step + offset);
}

/** @param {number} value */
const short = (value) => (Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 ? COMPACT.format(value) : number(value, 7));

/** @param {Range} range @param {number} most @param {boolean} isLog @returns {Tick[]} */
export function valueTicks([low, high], most, isLog) {
  const values =
    isLog && high / low > 8 ? logTicks([low, high], most) : multiples([low, high], roundStep(high / most - low / most));
  return values.map((value) => ({ value, label: short(value) }));
}

/** @param {Range} range @param {number} most */
function logTicks([low, high], most) {
  const [from, to] = [Math.log10(low), Math.log10(high)];
  const powers = multiples([Math.floor(from), to], Math.ceil((to - from) / most));
  const factors = [[1, 2, 5], [1, 3], [1]].find((set) => set.length * (to - from) <= most + 1) ?? [1];
  const values = powers.flatMap((power) => factors.map((factor) => factor * 10 ** power));
  return values.filter((value) => value >= low && value <= high);
}

/** @param {Axis} axis @param {Range} range @param {number} most @returns {Tick[]} */
export function axisTicks(axis, range, most) {
  const least = (range[1] - range[0]) / most;
  if (axis === "step")
    return multiples(range, roundStep(Math.max(least, 1))).map((value) => ({ value, label: short(value) }));
  const step = TIME_STEPS.find((step) => step >= least) ?? DAY * roundStep(Math.max(least / DAY, 1));
  if (axis === "elapsed") return multiples(range, step).map((value) => ({ value, label: span(value / 1000, 3) }));
  const zone = new Date(range[0]).getTimezoneOffset() * MINUTE;
  return multiples(range, step, zone).map((value) => {
    const format = (value - zone) % DAY === 0 ? MONTH_AND_DAY : HOUR_AND_MINUTE;
    return { value, label: step < MINUTE ? clock(value) : formatted(format, new Date(value)) };
  });
}
