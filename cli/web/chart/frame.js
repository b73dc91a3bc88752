// What part of the data a chart shows, and where.

import { axisTicks, extent, padded, scale, valueTicks } from "./scale.js";

/** @import { Line } from "./lines.js" */
/** @import { Axis, Range } from "./scale.js" */

/**
 * @typedef {object} Picture
 * @property {string} name
 * @property {Line[]} lines
 * @property {Axis} axis
 * @property {Range} whole The extent of all charts together, so that they line up.
 * @property {Range | null} zoom
 * @property {boolean} isLog
 * @property {boolean} ignoresOutliers
 * @property {boolean} isSmoothed
 * @property {boolean} namesRuns
 */

/** @typedef {ReturnType<typeof frameOf>} Frame */

const OUTLIER_SHARE = 0.05;
const DIGIT_WIDTH = 6.6;

/** @param {Picture} picture @param {number} width @param {number} height */
export function frameOf(picture, width, height) {
  const { isLog, axis } = picture;
  const range = picture.zoom ?? picture.whole;
  const isInRange = (/** @type {number} */ x) => x >= range[0] && x <= range[1];
  const canDraw = (/** @type {number} */ value) => Number.isFinite(value) && (!isLog || value > 0);
  const inSight = picture.lines.flatMap((line) => line.points.filter((point) => isInRange(point.x)));
  const values = inSight.map((point) => point.value).filter(canDraw);
  const heights = padded(extent(picture.ignoresOutliers ? withoutOutliers(values) : values) ?? [1, 1], isLog);

  const [top, bottom, right] = [16, height - 24, width - 14];
  const yTicks = values.length ? valueTicks(heights, Math.max(3, (bottom - top) / 32), isLog) : [];
  const left = Math.max(44, ...yTicks.map((tick) => 16 + tick.label.length * DIGIT_WIDTH));
  return {
    ...{ width, height, top, bottom, left, right, range, isInRange, canDraw, inSight, yTicks },
    xTicks: axisTicks(axis, range, Math.max(2, (right - left) / 70)),
    x: scale(range, [left, right]),
    y: scale(heights, [bottom, top], isLog),
    valueAt: scale([left, right], range),
  };
}

/** @param {number[]} values */
function withoutOutliers(values) {
  const cut = Math.floor(values.length * OUTLIER_SHARE);
  return values.toSorted((a, b) => a - b).slice(cut, values.length - cut);
}
