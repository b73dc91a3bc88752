// The columns of the list.

import { h } from "../base/dom.js";
import { feed } from "../base/feed.js";
import { age, eta, moment, NONE, plural, reported } from "../base/format.js";
import { jobPath } from "../base/route.js";
import { sparkline } from "../chart/sparkline.js";
import { icon } from "../parts/icons.js";
import { cell } from "../parts/rows.js";
import { lookOfCause, progress, stateBadge } from "../parts/state.js";
import { isPicked, pickAll, togglePick } from "./picks.js";
import { sorting } from "./query.js";

/** @import { Job, Sparkline } from "../base/types.js" */

const COLUMNS = {
  name: "Job",
  state: "State",
  progress: "Progress",
  eta: "ETA",
  metric: "Metric",
  cause: "Cause",
  age: "Age",
};

/** @param {Job[]} listed */
export function headings(listed) {
  const sortable = Object.entries(COLUMNS).map(([column, label]) => sorting.heading(column, label));
  return [h("div.pick", { role: "columnheader" }, h("label", null, pickAll(listed))), sortable];
}

/** @param {Job} job @param {number} tabindex @param {Sparkline | null | undefined} curve */
export function cells(job, tabindex, curve) {
  const box = { type: "checkbox", "aria-label": `Pick ${job.name}`, tabindex, checked: isPicked(job) };
  return [
    cell("pick", h("label", null, h("input", { ...box, onchange: () => togglePick(job) }))),
    cell("name", link(job, tabindex), h("small", null, particulars(job))),
    cell("state", stateBadge(job), restarts(job)),
    cell("progress", progress(job)),
    cell("eta", h("span", { class: job.eta === null && "faint" }, eta(job))),
    cell("metric", metric(job, curve)),
    cell("cause", reason(job), h("small", { title: job.message }, job.message)),
    cell("age", h("time", { datetime: job.created, title: moment(job.created) }, age(job.created))),
  ];
}

/** @param {Job} job @param {number} tabindex */
function link(job, tabindex) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    togglePick(job);
  };
  return h("a", { href: jobPath(job), title: job.name, tabindex, onkeydown }, job.name);
}

/**
 * Trouble stands out.
 * @param {Job} job
 */
function reason(job) {
  const { tone } = lookOfCause(job);
  return h("span", { class: ["warn", "bad"].includes(tone) ? `trouble ${tone}` : "muted" }, job.reason || NONE);
}

/** @param {Job} job */
function particulars(job) {
  const parts = [feed.session?.allNamespaces && job.namespace, job.runtime, job.nodes && plural(job.nodes, "node")];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Job} job */
function restarts(job) {
  const label = plural(job.restarts, "restart");
  const props = { title: label, role: "img", "aria-label": label };
  return job.restarts > 0 && h("span.restarts", props, icon("restart"), job.restarts);
}

/** @param {Job} job @param {Sparkline | null | undefined} curve */
function metric(job, curve) {
  if (!job.metric && !curve) return h("span.faint", null, NONE);
  // The figure is the last report's, which the column is sorted by, even if the curve is another metric's.
  const { name = "", value = NONE } = job.metric ?? {};
  const figure = h("span.figure", null, h("span", null, reported(value)), h("small", { title: name }, name));
  return [h("span.curve", { title: curve?.name }, curve && sparkline(curve)), figure];
}
