// Which jobs are compared, and the controls that add, hide and remove them.

import { h } from "../base/dom.js";
import { feed } from "../base/feed.js";
import { redraw } from "../base/redraw.js";
import { change, jobId, jobPath, params, toggled } from "../base/route.js";
import { swatch } from "../chart/marks.js";
import { withinLimit } from "../jobs/picks.js";
import { button, iconButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { note } from "../parts/notices.js";
import { toast } from "../parts/toasts.js";

/** @import { Comparison, Run } from "../base/types.js" */
/** @typedef {Run & {label: string, number: number}} NumberedRun */

const MOST_SUGGESTIONS = 30;

export const comparedIds = () => [...new Set(params("job"))];

/** @param {Comparison} comparison @returns {NumberedRun[]} */
export function numberedRuns({ runs }) {
  const spansNamespaces = new Set(runs.map((run) => run.job.namespace)).size > 1;
  return runs.map((run, number) => ({ ...run, number, label: spansNamespaces ? jobId(run.job) : run.job.name }));
}

/** @param {NumberedRun} run */
export const runLink = (run) => h("a.run-link", { href: jobPath(run.job) }, swatch(run.number), run.label);

/** @param {string} id */
function remove(id) {
  const without = (/** @type {string} */ name) => params(name).filter((other) => other !== id);
  change({ job: without("job"), hide: without("hide") });
}

/** @param {NumberedRun[]} runs */
export function legend(runs) {
  const entries = runs.map(({ job, number, label }) => {
    const id = jobId(job);
    const onclick = () => change({ hide: toggled("hide", id) });
    const props = { type: "button", "aria-pressed": !params("hide").includes(id), title: "Draw its curves", onclick };
    const removal = iconButton("close", `Remove ${label}`, () => remove(id));
    return h("li", { key: id }, h("button.name", props, swatch(number), h("span", null, label)), removal);
  });
  return h("ul.legend", { "aria-label": "Compared jobs" }, entries);
}

/** @param {Comparison} comparison */
export function missingJobs({ missing }) {
  return missing.map(({ job, problem }) => {
    const removal = button(null, "Remove", () => remove(job), { class: "small", "aria-label": `Remove ${job}` });
    return note("warn", h("b", null, job), ` is left out: ${problem.message} `, removal);
  });
}

const field = () => /** @type {HTMLInputElement | null} */ (document.getElementById("added-job"));
const typed = () => field()?.value.trim().toLowerCase() ?? "";

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
function add(event) {
  event.preventDefault();
  const text = typed();
  const matching = feed.jobs.filter((job) => jobId(job) === text || job.name === text);
  if (matching.length !== 1) return toast("warn", `"${text}" names no single job. Choose one of the suggestions.`);
  event.target.reset();
  change({ job: withinLimit([...new Set([...comparedIds(), jobId(matching[0])])]) });
}

export function addField() {
  const [text, compared] = [typed(), comparedIds()];
  const ids = feed.jobs.map(jobId).filter((id) => id.includes(text) && !compared.includes(id));
  const suggestions = ids.slice(0, MOST_SUGGESTIONS).map((id) => h("option", { key: id }, id));
  const props = { id: "added-job", type: "search", list: "job-names", autocomplete: "off", required: true };
  const input = h("input", { ...props, "aria-label": "Add a job", placeholder: "Add a job", oninput: redraw });
  return h(
    "form.add",
    { onsubmit: add },
    h("label.search", null, icon("search"), input),
    h("datalist", { id: "job-names" }, suggestions),
    h("button.button", null, "Add"),
  );
}
