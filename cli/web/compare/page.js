// Several jobs side by side: their curves, their values, and what differs between their specs.

import { h } from "../base/dom.js";
import { Live } from "../base/poll.js";
import { redraw } from "../base/redraw.js";
import { jobId, params } from "../base/route.js";
import { Board } from "../chart/board.js";
import { chartNames } from "../chart/lines.js";
import { backToJobs, card, emptyState, note, pending } from "../parts/notices.js";
import { differences } from "./differences.js";
import { addField, comparedIds, legend, missingJobs, numberedRuns } from "./runs.js";
import { values } from "./values.js";

/** @import { Comparison, Page } from "../base/types.js" */

const EVERY_MS = 5000;
const WITH_SECRETS = "&secrets=true";

/** @param {AbortSignal} signal @returns {Page} */
export function comparePage(signal) {
  const board = new Board({ namesRuns: true });
  /** @type {Live<Comparison>} */
  const live = new Live("", EVERY_MS, signal);
  /** The jobs whose secrets were asked for. Another set of jobs hides them again. @type {string | null} */
  let revealed = null;

  function content() {
    const jobs = comparedIds().map(encodeURIComponent).join();
    if (revealed !== jobs) revealed = null;
    live.follow(jobs && `/api/compare?jobs=${jobs}${revealed ? WITH_SECRETS : ""}`);
    if (!jobs) {
      const how = "Add jobs by name above, or tick them in the list. Their curves are drawn over each other.";
      return card(emptyState("compare", "Pick jobs to compare", how, backToJobs()));
    }
    const flip = () => {
      revealed = revealed ? null : jobs;
      redraw();
    };
    if (!live.data) return card(pending(live.problem, "these jobs"));
    // Secrets go at once, whether or not the server answers.
    const areStale = !revealed && live.source.endsWith(WITH_SECRETS);
    return sections(live.data, { areShown: Boolean(revealed), areStale, flip });
  }

  /** @param {Comparison} comparison @param {import("./differences.js").Secrets} secrets */
  function sections(comparison, secrets) {
    const runs = numberedRuns(comparison);
    if (!runs.length) return missingJobs(comparison);
    const drawn = runs.filter((run) => !params("hide").includes(jobId(run.job)));
    const names = chartNames(
      runs.map((run) => run.curves),
      { withCounters: false },
    );
    const problem = runs.find((run) => run.curves.problem)?.curves.problem;
    return [
      missingJobs(comparison),
      legend(runs),
      problem && note("idle", `Some curves have only their last report. ${problem.message}`),
      names.length ? board.view(comparison, drawn, names) : card(emptyState("curve", "None has reported numbers")),
      values(runs, comparison.metrics),
      runs.length > 1 && differences(runs, comparison.differences, secrets),
    ];
  }

  const heading = () => h("div.toolbar", null, h("h1", null, "Compare"), h("span.spacer"), addField());
  return { title: () => "Compare", view: () => h("div.page", null, heading(), content()) };
}
