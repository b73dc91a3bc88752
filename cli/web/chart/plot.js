// Draws a chart's axes, lines and marks.

import { h } from "../base/dom.js";
import { number } from "../base/format.js";
import { colourOf, marker } from "./marks.js";

/** @import { Frame, Picture } from "./frame.js" */
/** @import { Line, Point } from "./lines.js" */

/** Browsers drop a path whose coordinates are vast, as those of a point far out of sight can be. */
const FARTHEST = 1e6;
const LABEL_ROOM = 52;
/** Lines may overlap the frame by this much, so that a marker on it is whole. */
const BLEED = 5;

/** @param {Picture} picture @param {Frame} frame */
export function plot(picture, frame) {
  const [x, width, height] = [frame.left - BLEED, frame.right - frame.left + 2 * BLEED, frame.bottom + BLEED];
  const lines = picture.lines.map((line) => drawLine(line, picture, frame));
  // An inner svg clips what is in it.
  const clipped = h("svg", { x, width, height, viewBox: `${x} 0 ${width} ${height}` }, lines);
  const marks = picture.lines.map((line) => {
    const style = picture.namesRuns ? colourOf(line.source.number) : undefined;
    return h("g.marks", { style }, restartMarks(line, frame, !picture.namesRuns), nanMarks(line, frame));
  });
  const excuse = picture.isLog && frame.inSight.length ? "No value above 0" : "No points here";
  const middle = { x: (frame.left + frame.right) / 2, y: frame.height / 2 };
  const isBlank = !frame.yTicks.length && frame.inSight.every((point) => Number.isFinite(point.value));
  return h("g", null, axes(frame), clipped, marks, isBlank && h("text.centred", middle, excuse));
}

/** @param {Frame} frame */
function axes({ x, y, xTicks, yTicks, left, right, bottom, width }) {
  const rows = yTicks.map(({ value, label }) => [
    h("path.grid", { d: `M${left} ${Math.round(y(value)) + 0.5}H${right}` }),
    h("text.y", { x: left - 8, y: y(value) + 4 }, label),
  ]);
  const columns = xTicks.map(({ value, label }) => [
    h("path.axis", { d: `M${Math.round(x(value)) + 0.5} ${bottom}v4` }),
    x(value) + label.length * 3.3 < width && h("text.x.centred", { x: x(value), y: bottom + 17 }, label),
  ]);
  return h("g", null, rows, columns, h("path.axis", { d: `M${left} ${bottom + 0.5}H${right}` }));
}

/** @param {Line} line @param {Picture} picture @param {Frame} frame */
function drawLine({ points, source }, picture, frame) {
  const drawn = points.filter((point) => frame.isInRange(point.x) && frame.canDraw(point.smooth));
  const marked = picture.namesRuns ? [0.25, 0.5, 0.75, 1] : [1];
  const markers = marked.map((share) => {
    const point = drawn[Math.floor(share * (drawn.length - 1))];
    return point && marker(source.number, frame.x(point.x), frame.y(point.smooth));
  });
  return h(
    "g.run",
    { key: source.label, style: colourOf(source.number) },
    picture.isSmoothed && h("path.line.raw", { d: trace(points, "value", frame) }),
    h("path.line.main", { d: trace(points, "smooth", frame) }),
    markers,
  );
}

/**
 * The pen lifts at a restart, and at a value that has no place.
 * @param {Point[]} points
 * @param {"value" | "smooth"} field
 * @param {Frame} frame
 */
function trace(points, field, frame) {
  const pixel = (/** @type {number} */ at) => Math.max(-FARTHEST, Math.min(at, FARTHEST)).toFixed(1);
  const strokes = points.map((point, index) => {
    if (!frame.canDraw(point[field])) return "";
    const place = `${pixel(frame.x(point.x))} ${pixel(frame.y(point[field]))}`;
    const goesOn = index > 0 && frame.canDraw(points[index - 1][field]) && !point.restart;
    // A stroke of no length shows a lone point as a dot.
    return goesOn ? `L${place}` : `M${place}h0`;
  });
  return strokes.join("");
}

/**
 * Those that are at least `gap` pixels after the one before.
 * @template {{at: number}} T
 * @param {T[]} marks
 * @param {number} gap
 */
function spaced(marks, gap) {
  let last = -Infinity;
  return marks.filter(({ at }) => {
    if (Math.abs(at - last) < gap) return false;
    last = at;
    return true;
  });
}

/** @param {Line} line @param {Frame} frame @param {boolean} hasWords */
function restartMarks(line, frame, hasWords) {
  const marks = line.restarts.filter(frame.isInRange).map((x) => ({ at: Math.round(frame.x(x)) + 0.5 }));
  const top = hasWords ? frame.top - 2 : frame.bottom - 14;
  const words = hasWords ? spaced(marks, LABEL_ROOM) : [];
  return [
    marks.map(({ at }) => h("path.restart", { d: `M${at} ${frame.bottom}V${top}` })),
    words.map(({ at }) => h("text.centred", { x: Math.min(at, frame.width - 22), y: frame.top - 6 }, "restart")),
  ];
}

/** @param {Line} line @param {Frame} frame */
function nanMarks(line, frame) {
  const odd = line.points.filter((point) => frame.isInRange(point.x) && !Number.isFinite(point.value));
  const marks = odd.map((point) => ({ at: frame.x(point.x), word: number(point.value) }));
  const y = frame.top + 5;
  const labelled = marks[0] && { x: Math.min(marks[0].at, frame.width - 16), y: y + 17 };
  return [
    spaced(marks, 9).map(({ at }) => h("path.nan", { d: `M${at - 3} ${y - 3}l6 6m0-6l-6 6` })),
    labelled && h("text.nan.centred", labelled, marks[0].word),
  ];
}
