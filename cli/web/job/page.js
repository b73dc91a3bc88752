// One job: its diagnosis first, and then a tab for each kind of detail.

import { h } from "../base/dom.js";
import { count } from "../base/format.js";
import { Live } from "../base/poll.js";
import { redraw } from "../base/redraw.js";
import { address, jobPath, param } from "../base/route.js";
import { secretsButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { backToJobs, card, emptyState, loading, note, problemState } from "../parts/notices.js";
import { attemptsTab } from "./attempts.js";
import { curvesTab } from "./curves.js";
import { diagnosis } from "./diagnosis.js";
import { eventsTab } from "./events.js";
import { figures, header } from "./header.js";
import { logsTab } from "./logs.js";
import { manifestTab } from "./manifest.js";
import { podsTab } from "./pods.js";
import { stacksTab } from "./stacks.js";

/** @import { Detail, JobName, Page, Problem, TabView } from "../base/types.js" */

/**
 * @typedef {object} Tab
 * @property {string} label
 * @property {import("../parts/icons.js").IconName} icon
 * @property {(api: string, signal: AbortSignal, showsSecrets: boolean) => TabView} open
 *   The signal ends its requests when it is left.
 * @property {(detail: Detail) => number} [count]
 */

const EVERY_MS = 2000;

/** @type {Tab[]} */
const TABS = [
  { label: "Curves", icon: "curve", open: curvesTab },
  { label: "Attempts", icon: "restart", open: () => attemptsTab, count: ({ why }) => why.attempts.at(-1)?.number ?? 0 },
  { label: "Pods", icon: "pods", open: podsTab, count: ({ pods }) => pods.items.length },
  { label: "Stacks", icon: "stacks", open: () => stacksTab },
  { label: "Logs", icon: "logs", open: logsTab },
  { label: "Events", icon: "events", open: () => eventsTab, count: ({ events }) => events.items.length },
  { label: "Manifest", icon: "file", open: manifestTab },
];

/** @param {Tab} tab */
const nameOf = (tab) => tab.label.toLowerCase();

/** @param {JobName} job @param {AbortSignal} signal @returns {Page} */
export function jobPage(job, signal) {
  const api = `/api${jobPath(job)}`;
  /** @type {Live<Detail>} */
  const live = new Live(api, EVERY_MS, signal);
  /** @type {{key: string, view: TabView, visit: AbortController} | undefined} */
  let open;
  /** The UID of the job whose secrets were asked for. A new job of the same name has its own. @type {string | null} */
  let revealed = null;
  /**
   * The last answer without secrets, so that they go at once whether or not the server answers.
   * @type {Detail | null}
   */
  let masked = null;

  function currentDetail() {
    if (live.source === api) masked = live.data;
    if (revealed !== live.data?.job.uid) revealed = null;
    live.follow(revealed ? `${api}?secrets=true` : api);
    return revealed || !live.data ? live.data : masked;
  }

  function flipSecrets() {
    revealed = revealed ? null : (live.data?.job.uid ?? null);
    redraw();
  }

  /** @param {Tab} tab @param {Detail} detail */
  function panel(tab, detail) {
    // A tab starts afresh for a new job of the same name, and drops what it holds when secrets are hidden.
    const key = `${detail.job.uid}/${tab.label}/${revealed}`;
    if (open?.key !== key) {
      open?.visit.abort();
      const visit = new AbortController();
      open = { key, visit, view: tab.open(api, AbortSignal.any([signal, visit.signal]), revealed !== null) };
    }
    return h("section.panel", { key, "aria-label": tab.label }, open.view(detail));
  }

  function view() {
    const [detail, problem] = [currentDetail(), live.problem];
    if (!detail) {
      open?.visit.abort();
      open = undefined;
      return h("div.page", { key: "absent" }, h("h1", null, job.name), card(absence(job, problem)));
    }
    const tab = TABS.find((tab) => nameOf(tab) === param("tab")) ?? TABS[0];
    return h(
      "div.page",
      null,
      header(detail, live.refresh),
      problem?.kind === "failed" && note("warn", `This page can't be updated: ${problem.message}`),
      diagnosis(detail),
      figures(detail),
      h("div.tab-bar", null, tabBar(tab, detail), secretsButton(revealed !== null, flipSecrets, "quiet small")),
      panel(tab, detail),
    );
  }

  return { title: () => (live.data ? `${job.name} · ${live.data.job.phase}` : job.name), view };
}

/** @param {Tab} chosen @param {Detail} detail */
function tabBar(chosen, detail) {
  const links = TABS.map((tab) => {
    const href = address({ tab: tab === TABS[0] ? null : nameOf(tab) });
    const amount = tab.count?.(detail) ?? 0;
    const label = [icon(tab.icon), tab.label, amount > 0 && [" ", h("span.count", null, count(amount))]];
    return h("a", { href, "aria-current": tab === chosen ? "page" : null }, label);
  });
  return h("nav.tabs", { "aria-label": "Details" }, links);
}

/** @param {JobName} job @param {Problem | null} problem */
function absence(job, problem) {
  if (!problem) return loading("the job");
  if (problem.kind !== "notFound") return problemState(problem, "this job");
  const text = `The namespace ${job.namespace} has no job of this name. It may have been deleted.`;
  return emptyState("search", "No such job", text, backToJobs());
}
