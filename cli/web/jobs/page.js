// The list of jobs.

import { h } from "../base/dom.js";
import { feed } from "../base/feed.js";
import { Memo } from "../base/redraw.js";
import { address, go, jobPath } from "../base/route.js";
import { button } from "../parts/controls.js";
import { card, emptyState, loading, note, problemState, prose } from "../parts/notices.js";
import { Rows } from "../parts/rows.js";
import { clearFilters, fields, stateFilter } from "./filters.js";
import { pickBar } from "./picks.js";
import { select } from "./query.js";
import { cells, headings } from "./row.js";
import { Sparklines } from "./sparklines.js";

/** @import { Job, Page } from "../base/types.js" */

/** @param {AbortSignal} signal @returns {Page} */
export function jobsPage(signal) {
  const sparklines = new Sparklines(signal);
  /** @type {Memo<ReturnType<typeof select>>} */
  const memo = new Memo();
  const question = () => address({ pick: null });
  const selected = () => memo.get([feed.jobs, question()], () => select(feed.jobs));
  const rows = new Rows({
    label: "Jobs",
    className: "jobs",
    keyOf: (/** @type {Job} */ job) => job.uid,
    head: () => headings(selected().jobs),
    cells: (job, tabindex) => cells(job, tabindex, sparklines.of(job)),
    onSight: (jobs) => sparklines.see(jobs),
    onOpen: (job) => go(jobPath(job)),
  });
  // The browser restores only the window's scrolling.
  const rememberScroll = () => history.replaceState({ scroll: rows.element.scrollTop }, "");
  rows.element.addEventListener("scrollend", rememberScroll);
  rows.element.addEventListener("click", rememberScroll, { capture: true });
  let asked = "";

  function list() {
    if (asked !== question()) rows.scrollTo(history.state?.scroll ?? 0);
    asked = question();
    const { jobs } = selected();
    if (jobs.length) return rows.show(jobs);
    sparklines.see([]);
    return emptyState("search", "No job matches", button(null, "Clear the filters", clearFilters));
  }

  /** @param {KeyboardEvent} event */
  function leaveSearch(event) {
    if (event.key !== "ArrowDown" || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    rows.focusRow(0);
  }

  function view() {
    const title = h("h1", null, "Jobs");
    const { state, message } = feed.connection;
    if (!feed.jobs.length || state === "noApi") {
      return h("div.page", { key: "none" }, title, card(withoutJobs()));
    }
    const { total, byPhase } = selected();
    return h(
      "div.page.fills",
      null,
      h("div.toolbar", { onkeydown: leaveSearch }, title, h("span.spacer"), fields(feed.jobs)),
      state === "forbidden" && note("warn", `The list may be old. ${message}`),
      stateFilter(total, byPhase),
      h("div.card.list", null, list()),
      pickBar(),
    );
  }

  return { title: () => "Jobs", view };
}

function withoutJobs() {
  const { state, message } = feed.connection;
  if (state === "loading") return loading("jobs");
  if (state !== "connected") return problemState({ kind: state, message: message ?? "" }, "the jobs");
  const isEverywhere = feed.session?.allNamespaces;
  return emptyState(
    "list",
    isEverywhere ? "No jobs in this cluster yet" : `No jobs in ${feed.session?.namespace} yet`,
    prose("Start one with `kubectl trainjob submit train.py`, and it appears here."),
    !isEverywhere && prose("For other namespaces, run `kubectl trainjob ui` with `-n` or `-A`."),
  );
}
