// Each start of the job's pods, what ended it, and where the time went.

import { h } from "../base/dom.js";
import { moment, NONE, secondsBetween, span } from "../base/format.js";
import { card, emptyState, note, prose } from "../parts/notices.js";
import { badge, lookOf } from "../parts/state.js";
import { table } from "../parts/table.js";

/** @import { Attempt, Detail, Job, TimeSpent } from "../base/types.js" */

/** @param {Detail} detail */
export function attemptsTab({ job, why, time }) {
  const { attempts } = why;
  if (!attempts.length) {
    const text = "An attempt is one start of all the job's pods. Trainyard's controller records them.";
    return card(emptyState("restart", "No attempts are recorded", text));
  }
  const untimed = prose("Goodput is measured for jobs that can restart, such as with `trainyard/on-failure: restart`.");
  const hasGaps = attempts.length < (attempts.at(-1)?.number ?? 0);
  const headings = ["Attempt", "Outcome", "Started", "Lasted", "Reached", "Time lost", "Cause"];
  const rows = attempts.toReversed().map((attempt) => row(attempt, job));
  return [
    time ? timeSpent(time, why.goodput) : note("idle", untimed),
    table("Attempts", headings, rows, "folds"),
    hasGaps && note("idle", "The status keeps only the first attempt and the latest ones."),
  ];
}

/** @param {TimeSpent} time @param {number | null} goodput */
function timeSpent(time, goodput) {
  const parts = [
    { label: "Starting", seconds: time.startingSeconds, kind: "starting" },
    { label: "Training", seconds: time.trainingSeconds, kind: "training" },
    { label: "Lost to restarts", seconds: time.lostSeconds, kind: "lost" },
  ];
  const shares = parts.map(({ seconds, kind }) => seconds > 0 && h("span", { class: kind, style: { flex: seconds } }));
  const legend = parts.map(({ label, seconds, kind }) =>
    h("li", null, h("span.patch", { class: kind }), `${label} `, h("b", null, span(seconds))),
  );
  return h(
    "div.card.time-spent",
    null,
    h("h2", null, goodput === null ? "Where the time went" : `Goodput ${Math.round(100 * goodput)}%`),
    h("p.muted", null, "The share of its time in which the job made new progress. Time while suspended is left out."),
    h("div.shares", { "aria-hidden": true }, shares),
    h("ul", null, legend),
  );
}

/** @param {Attempt} attempt */
function outcome({ endTime, kind, reason = "Ended" }) {
  if (!endTime) return badge("Under way", lookOf("Running"));
  if (["Suspended", "JobSetReplaced"].includes(reason)) return badge(reason, lookOf("Suspended"));
  return badge(kind ?? reason, lookOf(reason.endsWith("Completed") ? "Complete" : "Failed"));
}

/** @param {Attempt} attempt @param {Job} job */
function row(attempt, job) {
  const { number, startTime, endTime, lostSeconds } = attempt;
  const percent = (endTime ? attempt.progressPercentage : job.percent) ?? null;
  const where = [attempt.pod, attempt.node].filter(Boolean).join(" on ");
  return h(
    "tr",
    { key: number },
    h("th", { scope: "row" }, number),
    h("td", null, outcome(attempt)),
    h("td", null, startTime ? moment(startTime) : NONE),
    h("td", { "data-label": "Lasted" }, startTime ? span(secondsBetween(startTime, endTime)) : NONE),
    h("td", { "data-label": "Reached" }, percent === null ? NONE : `${percent}%`),
    h("td", { "data-label": "Lost" }, typeof lostSeconds === "number" ? span(lostSeconds) : NONE),
    h("td.wraps", null, attempt.message, where && h("small", null, where)),
  );
}
