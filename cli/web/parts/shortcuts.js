// The keys that work on every page, and the list of all keys.

import { h } from "../base/dom.js";
import { openDialog } from "./dialog.js";

/** @type {[place: string, keys: [keys: string[], effect: string][]][]} */
const KEYS = [
  [
    "Anywhere",
    [
      [["/"], "Search"],
      [["?"], "Show this list"],
    ],
  ],
  [
    "In a list",
    [
      [["↑", "↓", "Home", "End"], "Move between rows"],
      [["Enter"], "Open the row"],
      [["Space"], "Pick the job, to compare it"],
    ],
  ],
  [
    "On a chart",
    [
      [["←", "→", "Home", "End"], "Read the values; faster with Shift"],
      [["+", "−"], "Zoom in and out"],
      [["0"], "Show the whole run"],
    ],
  ],
];

export function showShortcuts() {
  const body = KEYS.map(([place, entries]) => {
    const rows = entries.map(([keys, effect]) => {
      const caps = keys.map((key) => h("kbd", null, key));
      return [h("dt", null, effect), h("dd", null, caps)];
    });
    return [h("h3", null, place), h("dl.keys", null, rows)];
  });
  openDialog({ title: "Keyboard", body });
}

/**
 * Such keys are the browser's.
 * @param {KeyboardEvent} event
 */
export const isChord = (event) => event.ctrlKey || event.metaKey || event.altKey;

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.closest("[type=search], select, dialog");
    if (isTyping || isChord(event)) return;
    const search = document.querySelector(".search input");
    if (event.key === "?") showShortcuts();
    else if (event.key === "/" && search instanceof HTMLElement) search.focus();
    else return;
    event.preventDefault();
  });
}
