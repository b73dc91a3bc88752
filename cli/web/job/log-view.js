// Shows log lines, and follows their end. It stands still while the user scrolls back or selects.

import { element, h, render } from "../base/dom.js";
import { clock, count, plural } from "../base/format.js";
import { redraw } from "../base/redraw.js";
import { colourOf } from "../chart/marks.js";
import { button } from "../parts/controls.js";

/** @import { View } from "../base/dom.js" */
/** @import { LogLine } from "./log-stream.js" */

/** Lines wrap and can be selected, so they are all in the document, and their number is limited instead. */
const PAGE = 1000;
const MOST_MARKS = 50;
const NEAR_THE_END = 24;

export class LogView {
  #box = element("div.log-lines", {
    role: "log",
    "aria-live": "off",
    "aria-label": "Log lines",
    tabindex: 0,
    onscroll: () => this.#onScroll(),
  });
  /** What is on the screen, which trails the stream while the view stands still. @type {LogLine[]} */
  #shown = [];
  #room = PAGE;
  #isAtEnd = true;
  #lastTop = 0;
  #search;
  /** @type {WeakMap<LogLine, View>} */
  #views = new WeakMap();

  /** @param {RegExp | null} search Its one group is what to mark. */
  constructor(search) {
    this.#search = search;
    new ResizeObserver(() => this.#isAtEnd && this.#scrollToEnd()).observe(this.#box);
  }

  /** @param {LogLine[]} lines */
  view(lines) {
    const selection = getSelection();
    const isSelecting = selection && !selection.isCollapsed && this.#box.contains(selection.anchorNode);
    // The event of a scroll comes a frame late, and new lines may come first.
    this.#onScroll();
    const follows = this.#isAtEnd && !isSelecting;
    if (follows && lines !== this.#shown) {
      this.#shown = lines;
      this.#draw();
    }
    // Once the page is drawn, which may also change how lines wrap.
    if (follows) queueMicrotask(() => this.#scrollToEnd());
    const lastShown = lines.lastIndexOf(this.#shown[this.#shown.length - 1]);
    const unseen = lastShown < 0 ? 0 : lines.length - 1 - lastShown;
    const label = unseen ? plural(unseen, "new line") : "To the end";
    return [this.#box, !follows && button("down", label, () => this.#resume(), { class: "primary follow" })];
  }

  #draw() {
    const earlier = this.#shown.length - this.#room;
    const label = `Show earlier lines (${count(earlier)})`;
    const more = earlier > 0 && button("up", label, () => this.#showEarlier(), { class: "small" });
    const lines = this.#shown.slice(-this.#room).map((line) => this.#line(line));
    render(this.#box, more, lines);
  }

  /** @param {LogLine} line */
  #line(line) {
    const known = this.#views.get(line);
    if (known) return known;
    const source = line.container === "node" || !line.container ? line.position : `${line.position}/${line.container}`;
    const style = colourOf(Number(line.position.match(/\d+$/)?.[0] ?? 0));
    const time = h("time", null, line.time !== null && `${clock(line.time)} `);
    const text = h("span.text", null, this.#marked(line.text));
    const view = h("div.log-line", { key: line.id }, time, h("span.source", { style }, `${source} `), text);
    this.#views.set(line, view);
    return view;
  }

  /** @param {string} text */
  #marked(text) {
    const parts = this.#search ? text.split(this.#search) : [text];
    const marked = parts.slice(0, 2 * MOST_MARKS).map((part, index) => (index % 2 ? h("mark", null, part) : part));
    return [marked, parts.slice(2 * MOST_MARKS).join("")];
  }

  #showEarlier() {
    const fromEnd = this.#box.scrollHeight - this.#box.scrollTop;
    this.#room += PAGE;
    this.#box.focus({ preventScroll: true });
    this.#draw();
    this.#box.scrollTop = this.#box.scrollHeight - fromEnd;
  }

  #onScroll() {
    const { scrollHeight, scrollTop, clientHeight } = this.#box;
    if (scrollTop === this.#lastTop) return;
    this.#lastTop = scrollTop;
    const wasAtEnd = this.#isAtEnd;
    this.#isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
    if (wasAtEnd !== this.#isAtEnd) redraw();
  }

  #scrollToEnd() {
    this.#box.scrollTop = this.#box.scrollHeight;
    this.#lastTop = this.#box.scrollTop;
  }

  #resume() {
    getSelection()?.removeAllRanges();
    this.#isAtEnd = true;
    this.#box.focus({ preventScroll: true });
    redraw();
  }
}
