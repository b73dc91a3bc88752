// Which jobs the address asks for, and in which order.

import { byName, isNumeric, secondsLeft } from "../base/format.js";
import { param, params } from "../base/route.js";
import { Sorting } from "../parts/sorting.js";

/** @import { Job } from "../base/types.js" */

/** What needs a person comes first. */
const URGENCY = ["Stalled", "Restarting", "Failed", "Running", "Initializing", "Pending", "Suspended", "Complete"];

/** The fields that have a menu of their values, with its label and the name of no choice. */
export const FACETS = /** @type {const} */ ([
  ["namespace", "Namespace", "All namespaces"],
  ["runtime", "Runtime", "All runtimes"],
  ["queue", "Queue", "All queues"],
]);

/** @type {Sorting<Job>} */
export const sorting = new Sorting("sort", "age", {
  name: (job) => job.name,
  state: (job) => URGENCY.indexOf(job.phase),
  progress: (job) => job.percent,
  eta: secondsLeft,
  metric: (job) => (job.metric && isNumeric(job.metric.value) ? Number(job.metric.value) : null),
  cause: (job) => job.reason || null,
  age: (job) => -Date.parse(job.created),
});

/** @param {Job} job */
function searchable(job) {
  const labels = Object.entries(job.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const fields = [`${job.namespace}/${job.name}`, job.phase, job.reason, job.message, job.runtime, ...labels];
  return fields.join("\n").toLowerCase();
}

/**
 * The counts are of what the other filters let through, so each says what a click on it would show.
 * @param {Job[]} all
 */
export function select(all) {
  const words = param("q").toLowerCase().split(/\s+/).filter(Boolean);
  const facets = FACETS.map(([field]) => ({ field, value: param(field) })).filter(({ value }) => value);
  const matching = all.filter((job) => {
    const text = words.length ? searchable(job) : "";
    return facets.every(({ field, value }) => job[field] === value) && words.every((word) => text.includes(word));
  });
  const states = params("state");
  const jobs = matching.filter((job) => !states.length || states.includes(job.phase));
  // Jobs that tie, as those of one second do, are in the same order after a reload.
  jobs.sort((a, b) => byName(a.name, b.name));
  return { jobs: sorting.sorted(jobs), total: matching.length, byPhase: Map.groupBy(matching, (job) => job.phase) };
}
