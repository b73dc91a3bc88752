// The values under a chart's cursor.

import { h } from "../base/dom.js";
import { count, moment, number, span } from "../base/format.js";
import { nearest } from "./lines.js";
import { marker, swatch } from "./marks.js";

/** @import { Frame, Picture } from "./frame.js" */
/** @import { Line, Point } from "./lines.js" */
/** @typedef {{line: Line, point: Point}} Reading */

const ROOM_FOR_A_TOOLTIP = 800;

/**
 * Each line's nearest point in sight, with the nearest of all first.
 * @param {Picture} picture
 * @param {Frame} frame
 * @param {number} x
 * @returns {Reading[]}
 */
export function readingsAt(picture, frame, x) {
  const readings = picture.lines.flatMap((line) => {
    const inSight = line.points.filter((point) => frame.isInRange(point.x));
    const point = nearest(inSight, x);
    return point ? [{ line, point }] : [];
  });
  return readings.sort((a, b) => Math.abs(a.point.x - x) - Math.abs(b.point.x - x));
}

/** @param {Reading[]} readings @param {Frame} frame */
export function crosshair(readings, frame) {
  const dots = readings.map(({ line, point }) => {
    const y = frame.y(point.smooth);
    return (
      frame.canDraw(point.smooth) && y >= 0 && y <= frame.bottom && marker(line.source.number, frame.x(point.x), y)
    );
  });
  return h("g", null, h("path.cursor", { d: `M${frame.x(readings[0].point.x)} ${frame.top}V${frame.bottom}` }), dots);
}

/** @param {Point} point @param {Picture} picture */
function place(point, { axis }) {
  if (axis === "step") return `step ${count(point.x)}`;
  return axis === "elapsed" ? `after ${span(point.x / 1000, 3)}` : moment(point.time);
}

/** @param {Reading[]} readings @param {Picture} picture @param {Frame} frame */
export function tooltip(readings, picture, frame) {
  const { point: first } = readings[0];
  const at = frame.x(first.x);
  const highestFirst = readings.toSorted((a, b) => (b.point.value || 0) - (a.point.value || 0));
  const rows = highestFirst.map(({ line, point }) => {
    // A run that ended earlier has no point here, and its last one mustn't pass for that.
    const isElsewhere = Math.abs(frame.x(point.x) - at) > 24;
    const remarks = [
      picture.isSmoothed && Number.isFinite(point.smooth) && `smoothed ${number(point.smooth)}`,
      isElsewhere && place(point, picture),
      point.restart && `after a restart (${point.restart})`,
    ];
    return h(
      "div.reading",
      null,
      picture.namesRuns && [swatch(line.source.number), h("span.who", null, line.source.label)],
      h("b", null, number(point.value, 6)),
      h("span.muted", null, remarks.filter(Boolean).join(", ")),
    );
  });
  const step = picture.axis !== "step" && !picture.namesRuns && first.step !== null && ` · step ${count(first.step)}`;
  const heading = h("div.when", null, place(first, picture), step);
  return h("div.tooltip", position(at, picture, frame), heading, rows);
}

/**
 * Beside the cursor where there is room, and else off the curves.
 * @param {number} at
 * @param {Picture} picture
 * @param {Frame} frame
 */
function position(at, picture, frame) {
  const left = `${at}px`;
  if (frame.width > ROOM_FOR_A_TOOLTIP) {
    return { class: "beside", style: { left, translate: at < frame.width / 2 ? "14px" : "calc(-100% - 14px)" } };
  }
  // It slides from one side of the cursor to the other, and so never leaves the chart.
  return { class: picture.namesRuns ? "below" : "above", style: { left, translate: `${(-100 * at) / frame.width}%` } };
}
