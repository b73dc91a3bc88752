// Short messages about what an action did.

import { h } from "../base/dom.js";
import { redraw } from "../base/redraw.js";
import { icon } from "./icons.js";

const GOOD_NEWS_MS = 6000;

/** @type {Map<string, "good" | "warn" | "bad">} */
const shown = new Map();

/** @param {string} text */
function dismiss(text) {
  shown.delete(text);
  redraw();
}

/**
 * Bad news stays until it is dismissed.
 * @param {"good" | "warn" | "bad"} tone
 * @param {string} text
 */
export function toast(tone, text) {
  shown.set(text, tone);
  if (tone === "good") setTimeout(dismiss, GOOD_NEWS_MS, text);
  redraw();
}

export function toasts() {
  const views = [...shown].map(([text, tone]) => {
    const props = { type: "button", "aria-label": "Dismiss", onclick: () => dismiss(text) };
    const close = h("button.button.quiet.square", props, icon("close"));
    const picture = icon(tone === "good" ? "complete" : "warning");
    return h("div.toast", { key: text, class: tone }, picture, h("span", null, text), close);
  });
  return h("div.toasts", { "aria-live": "polite" }, views);
}
