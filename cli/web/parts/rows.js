// A table that draws only the rows in sight, so its length costs nothing. The style sheet's `--row` is their height.

import { element, h, render } from "../base/dom.js";
import { isChord } from "./shortcuts.js";

/** @import { Child } from "../base/dom.js" */

const SPARE_ROWS = 6;
/** As in the style sheet. */
const HEAD_HEIGHT = 36;

/**
 * @template T
 * @typedef {object} Layout
 * @property {string} label
 * @property {string} className
 * @property {(item: T) => string} keyOf
 * @property {() => Child} head
 * @property {(item: T, tabindex: number) => Child} cells Only one row is a tab stop. Arrow keys go to a row's link.
 * @property {(items: T[]) => void} [onSight] Told which rows can be seen.
 * @property {(item: T) => void} [onOpen] For a click anywhere else on the row than on a control.
 */

/** @template T */
export class Rows {
  /** @type {T[]} */
  #items = [];
  /** @type {Map<string, number>} */
  #places = new Map();
  /** The key of the row that has, or last had, the focus. */
  #current = "";
  /** @type {number | null} */
  #wantedScroll = null;
  #layout;

  /** @param {Layout<T>} layout */
  constructor(layout) {
    this.#layout = layout;
    this.element = element(`div.rows.${layout.className}`, {
      role: "table",
      "aria-label": layout.label,
      onscroll: () => this.#draw(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(event),
    });
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** @param {T[]} items */
  show(items) {
    if (items !== this.#items) {
      const places = new Map(items.map((item, index) => [this.#layout.keyOf(item), index]));
      this.#wantedScroll ??= this.#scrollThatKeepsSight(places);
      this.#items = items;
      this.#places = places;
    }
    this.#draw();
    return this.element;
  }

  /**
   * It takes effect once there are rows.
   * @param {number} top
   */
  scrollTo(top) {
    this.#wantedScroll = top;
  }

  get #rowHeight() {
    return Number.parseFloat(getComputedStyle(this.element).getPropertyValue("--row"));
  }

  /** @returns {[first: number, end: number]} */
  #sight(top = this.element.scrollTop) {
    const first = Math.floor(top / this.#rowHeight);
    const end = Math.ceil((top + this.element.clientHeight - HEAD_HEIGHT) / this.#rowHeight);
    return [Math.max(0, first), Math.min(end, this.#items.length)];
  }

  /**
   * Rows that come or go above mustn't push away what is being read.
   * @param {Map<string, number>} places
   */
  #scrollThatKeepsSight(places) {
    if (!this.element.scrollTop) return null;
    const [first, end] = this.#sight();
    const moves = this.#items.slice(first, end).flatMap((item, offset) => {
      const place = places.get(this.#layout.keyOf(item));
      return place === undefined ? [] : [place - first - offset];
    });
    // The median, because a single row may have been sorted far away.
    const move = moves.sort((a, b) => a - b)[moves.length >> 1];
    return move ? this.element.scrollTop + move * this.#rowHeight : null;
  }

  #draw() {
    if (!this.element.isConnected) return;
    const height = this.#rowHeight;
    const [first, end] = this.#sight(this.#wantedScroll ?? undefined);
    const current = this.#places.get(this.#current) ?? first;
    const from = Math.max(0, first - SPARE_ROWS);
    const near = this.#items.slice(from, end + SPARE_ROWS).map((_, offset) => from + offset);
    // The current row is drawn even out of sight, or scrolling would drop the focus.
    const drawn = [...new Set([...near, current])].filter((index) => index < this.#items.length).sort((a, b) => a - b);
    const rows = drawn.map((index) => this.#row(index, height, index === current));
    const body = h("div.body", { role: "rowgroup", style: { height: `${this.#items.length * height}px` } }, rows);
    this.element.setAttribute("aria-rowcount", String(this.#items.length + 1));
    render(this.element, h("div.head", { role: "row", "aria-rowindex": 1 }, this.#layout.head()), body);
    if (this.#wantedScroll !== null) {
      this.element.scrollTop = this.#wantedScroll;
      this.#wantedScroll = null;
      // The list may have been too short for that.
      this.#draw();
    } else this.#layout.onSight?.(this.#items.slice(first, end));
  }

  /** @param {number} index @param {number} height @param {boolean} isCurrent */
  #row(index, height, isCurrent) {
    const item = this.#items[index];
    const key = this.#layout.keyOf(item);
    const onfocusin = () => {
      this.#current = key;
      if (!isCurrent) queueMicrotask(() => this.#draw());
    };
    const onclick = (/** @type {{target: Element}} */ { target }) => {
      if (!target.closest("a, label") && getSelection()?.isCollapsed) this.#layout.onOpen?.(item);
    };
    const props = { key, role: "row", "aria-rowindex": index + 2, style: { top: `${index * height}px` } };
    return h("div.row", { ...props, onfocusin, onclick }, this.#layout.cells(item, isCurrent ? 0 : -1));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [first, end] = this.#sight();
    const [at, page] = [this.#places.get(this.#current) ?? first - 1, Math.max(1, end - first - 2)];
    const moves = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
      Home: 0,
      End: Infinity,
    };
    const wanted = new Map(Object.entries(moves)).get(event.key);
    if (wanted === undefined || isChord(event)) return;
    event.preventDefault();
    this.focusRow(wanted);
  }

  /** @param {number} wanted */
  focusRow(wanted) {
    const index = Math.max(0, Math.min(wanted, this.#items.length - 1));
    if (index >= this.#items.length) return;
    this.#current = this.#layout.keyOf(this.#items[index]);
    this.#draw();
    const row = this.element.querySelector(`[aria-rowindex="${index + 2}"]`);
    row?.querySelector("a")?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
  }
}

/** @param {string} className @param {Child[]} children */
export const cell = (className, ...children) => h("div", { role: "cell", class: className }, children);
