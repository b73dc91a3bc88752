// The jobs that are picked for a comparison.

import { h } from "../base/dom.js";
import { plural } from "../base/format.js";
import { adjust, comparePath, jobId, params, toggled } from "../base/route.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { toast } from "../parts/toasts.js";

/** @import { Job } from "../base/types.js" */

/** The server's limit. */
const MOST_COMPARED = 20;

/**
 * Says so if it leaves any out.
 * @param {string[]} ids
 */
export function withinLimit(ids) {
  if (ids.length > MOST_COMPARED) toast("warn", `At most ${MOST_COMPARED} jobs can be compared at once.`);
  return ids.slice(0, MOST_COMPARED);
}

/** @param {Job} job */
export const isPicked = (job) => params("pick").includes(jobId(job));

/** @param {string[]} ids */
const setPicks = (ids) => adjust({ pick: withinLimit(ids) });

/** @param {Job} job */
export const togglePick = (job) => setPicks(toggled("pick", jobId(job)));

/** @param {Job[]} listed */
export function pickAll(listed) {
  const checked = listed.length > 0 && listed.slice(0, MOST_COMPARED).every(isPicked);
  const onchange = () => setPicks(checked ? [] : listed.map(jobId));
  return h("input", { type: "checkbox", "aria-label": "Pick the listed jobs", checked, onchange });
}

export function pickBar() {
  const ids = params("pick");
  if (!ids.length) return null;
  return h(
    "div.pick-bar",
    { role: "group", "aria-label": "Picked jobs" },
    h("span", { role: "status" }, `${plural(ids.length, "job")} picked`),
    button(null, "Clear", () => setPicks([]), { class: "quiet" }),
    h("a.button.primary", { href: comparePath(ids) }, icon("compare"), "Compare"),
  );
}
