// Line drawings on a grid of 16 by 16.

import { h } from "../base/dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const PATHS = {
  running: `${RING}M6.6 5.5v5l4-2.5z`,
  complete: `${RING}M5.3 8.2l1.9 1.9l3.5-4`,
  failed: "M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM6 6l4 4M10 6l-4 4",
  warning: "M8 2l6.5 11.5h-13zM8 6.6v3M8 11.6v0",
  pending: `${RING}M8 4.8V8l2.2 1.4`,
  suspended: `${RING}M6.4 5.8v4.4M9.6 5.8v4.4`,
  starting: `${RING}M8 5v5.5M5.7 8.4L8 10.7l2.3-2.3`,
  restart: "M13.4 9.2a5.5 5.5 0 1 1-1.3-4.9l1.4 1.5M13.6 2.4v3.5h-3.5",
  unknown: `${RING}M6.3 6.4a1.75 1.75 0 1 1 2.6 1.5c-.6.35-.9.6-.9 1.2M8 11.3v0`,
  info: `${RING}M8 7.5v3.5M8 5.1v0`,
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5M10.5 10.5l3.3 3.3",
  close: "M4 4l8 8M12 4l-8 8",
  up: "M8 13V3M4 7l4-4l4 4",
  down: "M8 3v10M4 9l4 4l4-4",
  next: "M6 3.5L10.5 8L6 12.5",
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  trash: "M2.5 4.2h11M6 4V2.3h4V4M3.9 4.3l.6 9.4h7l.6-9.4M6.7 7v4M9.3 7v4",
  copy: "M5.7 5.7h8v8h-8zM10.3 3.5V2.3h-8v8h1.2",
  eye: "M1.5 8Q4 3.5 8 3.5T14.5 8Q12 12.5 8 12.5T1.5 8M8 6.2a1.8 1.8 0 1 0 0 3.6a1.8 1.8 0 0 0 0-3.6",
  lock: "M3.3 7.2h9.4v6.5H3.3zM5.3 7V5a2.7 2.7 0 0 1 5.4 0v2M8 9.8v1.3",
  offline: "M6 1.8v2.7M10 1.8v2.7M4 4.7h8v2.6a4 4 0 0 1-8 0zM8 11.4v2.8",
  list: "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4v0M2.5 8v0M2.5 12v0",
  curve: "M2 2v12h12M4.8 4.2C6 9 8 10.6 13.5 11",
  compare: "M2 3c2 6 5 8 12 10M2 10c4 0 6-5 12-5.5",
  pods: "M8 1.8l5.5 3v6.4l-5.5 3l-5.5-3V4.8zM2.7 5L8 7.9L13.3 5M8 8v6",
  stacks: "M8 2l6 3l-6 3l-6-3zM2 8.2l6 3l6-3M2 11.2l6 3l6-3",
  logs: "M1.8 2.8h12.4v10.4H1.8zM4.5 6l2 2l-2 2M8.5 10.2h3",
  events: "M1.5 8.3h3l1.8-5l3.3 9.6l1.9-4.6h3",
  file: "M3.3 1.8h6l3.4 3.4v9H3.3zM9 2v3.5h3.5M5.8 8.6h4.4M5.8 11.2h4.4",
  idea: "M5.8 11c0-1.8-2-2.3-2-5a4.2 4.2 0 0 1 8.4 0c0 2.7-2 3.2-2 5zM6.4 13.8h3.2",
  expand: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.3 2.7L9.5 6.5M2.7 13.3l3.8-3.8",
  shrink: "M13.5 6.5h-4v-4M2.5 9.5h4v4M9.7 6.3l3.8-3.8M6.3 9.7l-3.8 3.8",
  light:
    "M8 5.3a2.7 2.7 0 1 0 0 5.4a2.7 2.7 0 0 0 0-5.4M8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.8.8M11.8 11.8l.8.8M3.4 12.6l.8-.8M11.8 4.2l.8-.8",
  dark: "M13.6 9.6A5.9 5.9 0 1 1 6.4 2.4a5.6 5.6 0 0 0 7.2 7.2",
  system: "M1.8 2.8h12.4v8H1.8zM8 11v2.5M5.3 13.6h5.4",
  star: "M8 2l1.8 3.9l4.2.5l-3.1 2.9l.8 4.2L8 11.4l-3.7 2.1l.8-4.2L2 6.4l4.2-.5z",
  keyboard: "M1.5 3.8h13v8.4h-13zM4.2 6.5v0M6.7 6.5v0M9.3 6.5v0M11.8 6.5v0M5.2 9.5h5.6",
};

/** @typedef {keyof typeof PATHS} IconName */

/**
 * It is decoration: the words beside it, or a label, say the same.
 * @param {IconName} name
 */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: PATHS[name] }));
}
