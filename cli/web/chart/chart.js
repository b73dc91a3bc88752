// One chart, and what the pointer and the keyboard do on it.

import { element, h, render } from "../base/dom.js";
import { Memo } from "../base/redraw.js";
import { isChord } from "../parts/shortcuts.js";
import { frameOf } from "./frame.js";
import { titleOf } from "./lines.js";
import { plot } from "./plot.js";
import { crosshair, readingsAt, tooltip } from "./readout.js";
import { setZoom } from "./settings.js";

/** @import { Frame, Picture } from "./frame.js" */

/** A shorter drag is a click. */
const LEAST_DRAG = 8;

export class Chart {
  #picture;
  /** @type {Memo<{frame: Frame, drawing: import("../base/dom.js").View}>} */
  #still = new Memo();
  /** On the axis and not in pixels, so that it stays on its point while the curve grows. @type {number | null} */
  #cursor = null;
  /** @type {number | null} */
  #dragStart = null;

  /** @param {Picture} picture */
  constructor(picture) {
    this.#picture = picture;
    this.element = element("div.chart", {
      tabindex: 0,
      role: "application",
      "aria-roledescription": "chart",
      "aria-label": titleOf(picture.name),
      "aria-description": "Arrow keys read the values. Plus and minus zoom, and 0 shows the whole run.",
      onpointerdown: (/** @type {PointerEvent} */ event) => this.#press(event),
      onpointermove: (/** @type {PointerEvent} */ event) => this.#point(this.#under(event)),
      onpointerup: (/** @type {PointerEvent} */ event) => this.#release(event),
      // A finger always leaves, and its reading should stay.
      onpointerleave: (/** @type {PointerEvent} */ event) => event.pointerType === "touch" || this.#leave(),
      onpointercancel: () => this.#leave(),
      onblur: () => this.#leave(),
      ondblclick: () => setZoom(null),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(event),
    });
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** @param {Picture} picture */
  show(picture) {
    if (picture !== this.#picture) {
      this.#picture = picture;
      this.#draw();
    }
    return this.element;
  }

  /** What doesn't move with the cursor. */
  get #background() {
    const { clientWidth, clientHeight } = this.element;
    return this.#still.get([this.#picture, clientWidth, clientHeight], () => {
      const frame = frameOf(this.#picture, clientWidth, clientHeight);
      return { frame, drawing: plot(this.#picture, frame) };
    });
  }

  #draw() {
    if (!this.element.clientWidth) return;
    const { frame, drawing } = this.#background;
    const readings = this.#cursor === null ? [] : readingsAt(this.#picture, frame, this.#cursor);
    const isRead = readings.length > 0;
    const overlay = [this.#band(frame), isRead && crosshair(readings, frame)];
    render(
      this.element,
      h("svg", { width: frame.width, height: frame.height, "aria-hidden": true }, drawing, overlay),
      h("div", { "aria-live": "polite", "aria-atomic": true }, isRead && tooltip(readings, this.#picture, frame)),
    );
  }

  /** @param {Frame} frame */
  #band(frame) {
    if (this.#dragStart === null || this.#cursor === null) return null;
    const [from, to] = [frame.x(this.#dragStart), frame.x(this.#cursor)];
    return h("path.band", { d: `M${from} ${frame.top}H${to}V${frame.bottom}H${from}z` });
  }

  /** @param {PointerEvent} event */
  #under(event) {
    const { left, right, valueAt } = this.#background.frame;
    return valueAt(Math.max(left, Math.min(event.clientX - this.element.getBoundingClientRect().left, right)));
  }

  /** @param {number | null} x */
  #point(x) {
    this.#cursor = x;
    this.#draw();
  }

  #leave() {
    this.#dragStart = null;
    this.#point(null);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    this.element.setPointerCapture(event.pointerId);
    this.#dragStart = this.#under(event);
    this.#point(this.#dragStart);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const [from, to, { x }] = [this.#dragStart, this.#under(event), this.#background.frame];
    this.#dragStart = null;
    if (from !== null && Math.abs(x(to) - x(from)) >= LEAST_DRAG) setZoom([Math.min(from, to), Math.max(from, to)]);
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const stride = event.shiftKey ? 10 : 1;
    /** @type {Record<string, () => void>} */
    const effects = {
      ArrowLeft: () => this.#walk(-stride),
      ArrowRight: () => this.#walk(stride),
      Home: () => this.#walk(-Infinity),
      End: () => this.#walk(Infinity),
      Escape: () => this.#leave(),
      "+": () => this.#zoomBy(0.5),
      "=": () => this.#zoomBy(0.5),
      "-": () => this.#zoomBy(2),
      0: () => setZoom(null),
    };
    if (isChord(event) || !Object.hasOwn(effects, event.key)) return;
    event.preventDefault();
    effects[event.key]();
  }

  /** @param {number} points */
  #walk(points) {
    const stops = [...new Set(this.#background.frame.inSight.map((point) => point.x))].sort((a, b) => a - b);
    const cursor = this.#cursor;
    const outside = points > 0 ? -1 : stops.length;
    const at = cursor === null ? outside : stops.findLastIndex((stop) => stop <= cursor);
    this.#point(stops[Math.max(0, Math.min(at + points, stops.length - 1))] ?? null);
  }

  /**
   * Around the cursor, or else the middle.
   * @param {number} factor
   */
  #zoomBy(factor) {
    const [[low, high], [first, last]] = [this.#background.frame.range, this.#picture.whole];
    const width = (high - low) * factor;
    const start = Math.max(first, Math.min((this.#cursor ?? (low + high) / 2) - width / 2, last - width));
    setZoom(width >= last - first ? null : [start, start + width]);
  }
}
