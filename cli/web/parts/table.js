// An ordinary table, for short lists. It scrolls sideways where the window is too narrow.

import { h } from "../base/dom.js";

/** @import { Child } from "../base/dom.js" */

/** @param {string} label @param {Child[]} headings @param {Child} rows @param {string} [className] */
export function table(label, headings, rows, className) {
  const cells = headings.map((heading) => h("th", { scope: "col" }, heading));
  const head = h("thead", null, h("tr", null, cells));
  const whole = h("table", { "aria-label": label, class: className }, head, h("tbody", null, rows));
  return h("div.card.scrolls", { tabindex: 0, role: "group", "aria-label": label }, whole);
}
