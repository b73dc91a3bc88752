// A job's state and progress. Each state has a word and a shape, so colour is never needed.

import { h } from "../base/dom.js";
import { NONE } from "../base/format.js";
import { icon } from "./icons.js";

/** @import { Job } from "../base/types.js" */
/** @typedef {{icon: import("./icons.js").IconName, tone: string}} Look */

/** In the order of the filters. @type {Map<string, Look>} */
const LOOKS = new Map([
  ["Running", { icon: "running", tone: "active" }],
  ["Stalled", { icon: "warning", tone: "warn" }],
  ["Restarting", { icon: "restart", tone: "warn" }],
  ["Failed", { icon: "failed", tone: "bad" }],
  ["Pending", { icon: "pending", tone: "wait" }],
  ["Initializing", { icon: "starting", tone: "wait" }],
  ["Suspended", { icon: "suspended", tone: "idle" }],
  ["Complete", { icon: "complete", tone: "good" }],
]);

export const PHASES = [...LOOKS.keys()];

/**
 * A later release may have phases that we don't know.
 * @param {string} phase
 * @returns {Look}
 */
export const lookOf = (phase) => LOOKS.get(phase) ?? { icon: "unknown", tone: "idle" };

/** @param {Job} job */
export const isFinished = (job) => job.phase === "Complete" || job.phase === "Failed";

/** @param {string} text @param {Look} look */
export const badge = (text, look) => h("span.badge", { class: look.tone }, icon(look.icon), h("span", null, text));

/** @param {Job} job */
export function stateBadge(job) {
  return job.deleting ? badge("Deleting", { icon: "trash", tone: "idle" }) : badge(job.phase, lookOf(job.phase));
}

/** @param {Job} job */
export function progress(job) {
  if (job.percent === null) return h("span.faint", null, NONE);
  const fill = h("span", { style: { width: `${job.percent}%` } });
  const bar = h("span.bar", { class: lookOf(job.phase).tone, "aria-hidden": true }, fill);
  return h("span.progress", null, bar, h("span.percent", null, `${job.percent}%`));
}

/**
 * A NaN loss is trouble, though the job runs.
 * @param {Job} job
 */
export const lookOfCause = (job) => lookOf(job.phase === "Running" && job.reason === "NanLoss" ? "Stalled" : job.phase);
