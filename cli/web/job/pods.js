// The job's pods, by rank and node.

import { h } from "../base/dom.js";
import { age, count, NONE, plural } from "../base/format.js";
import { Memo } from "../base/redraw.js";
import { address, param } from "../base/route.js";
import { searchField, toggle } from "../parts/controls.js";
import { card, emptyState, problemState } from "../parts/notices.js";
import { cell, Rows } from "../parts/rows.js";
import { Sorting } from "../parts/sorting.js";
import { badge, lookOf } from "../parts/state.js";

/** @import { Pod, TabView } from "../base/types.js" */

const COLUMNS = {
  rank: "Rank",
  pod: "Pod",
  node: "Node",
  phase: "State",
  restarted: "Restarts",
  age: "Age",
  trouble: "Trouble",
};
/** With fewer pods, the table says it all. */
const LEAST_FOR_A_MAP = 12;

/** @type {Sorting<Pod>} */
const sorting = new Sorting("sort", "rank", {
  rank: (pod) => pod.position,
  pod: (pod) => pod.name,
  node: (pod) => pod.node,
  phase: (pod) => pod.phase,
  restarted: (pod) => pod.restarts,
  age: (pod) => (pod.created ? -Date.parse(pod.created) : null),
  trouble: (pod) => troubleOf(pod) || null,
});

/** @param {Pod} pod */
const troubleOf = (pod) => [pod.state, pod.detail].filter(Boolean).join(": ");
/** @param {Pod} pod */
const isTroubled = (pod) => pod.blamed || pod.phase === "Failed" || Boolean(pod.state);
/** @param {Pod} pod */
const lookOfPod = (pod) => lookOf(pod.phase === "Succeeded" ? "Complete" : pod.phase);
/** @param {Pod} pod */
const logsOf = (pod) => address({ tab: "logs", rank: pod.position, kept: null, container: null });

/** @returns {TabView} */
export function podsTab() {
  const head = () => Object.entries(COLUMNS).map(([column, label]) => sorting.heading(column, label));
  const rows = new Rows({ label: "Pods", className: "pods", keyOf: (pod) => pod.name, head, cells });
  /** @type {Memo<{pods: Pod[], map: import("../base/dom.js").View}>} */
  const memo = new Memo();
  let asked = location.search;

  return ({ pods: { items, problem } }) => {
    if (problem) return card(problemState(problem, "this job's pods"));
    if (!items.length) return card(emptyState("pods", "This job has no pods now"));
    if (asked !== location.search) rows.scrollTo(0);
    asked = location.search;
    const { pods, map } = memo.get([items, asked], () => ({ pods: matching(items), map: podMap(items) }));
    const nodes = new Set(items.flatMap((pod) => pod.node ?? []));
    const summary = `${plural(items.length, "pod")} on ${plural(nodes.size, "node")}`;
    return [
      h(
        "div.toolbar",
        null,
        searchField("pod", "Search pods and nodes"),
        toggle("troubled", "Only those in trouble"),
        h("span.spacer"),
        h("span.muted", null, pods.length < items.length && `${count(pods.length)} of `, summary),
      ),
      items.length >= LEAST_FOR_A_MAP && map,
      h("div.card.list", null, pods.length ? rows.show(pods) : emptyState("search", "No pod matches")),
    ];
  };
}

/** @param {Pod[]} pods */
function matching(pods) {
  const [text, onlyTroubled] = [param("pod").toLowerCase(), param("troubled")];
  const mentions = (/** @type {Pod} */ pod) =>
    [pod.position, pod.name, pod.node, pod.phase, troubleOf(pod)].join("\n").toLowerCase().includes(text);
  return sorting.sorted(pods.filter((pod) => mentions(pod) && (!onlyTroubled || isTroubled(pod))));
}

/**
 * The odd one among a thousand, at a glance. The table has the same for the keyboard and for screen readers.
 * @param {Pod[]} pods
 */
function podMap(pods) {
  const squares = pods.map((pod) => {
    const title = `${pod.position} on ${pod.node ?? "no node"}: ${pod.state ?? pod.phase}`;
    const tone = isTroubled(pod) && pod.phase !== "Pending" ? "bad" : lookOfPod(pod).tone;
    return h("a", { href: logsOf(pod), tabindex: -1, title, class: tone });
  });
  return h("div.card.pod-map", { "aria-hidden": true }, squares);
}

/** @param {Pod} pod @param {number} tabindex */
function cells(pod, tabindex) {
  const trouble = troubleOf(pod);
  const blame = pod.blamed && pod.phase !== "Pending" && badge("Blamed", { icon: "warning", tone: "bad" });
  return [
    cell("rank", h("a", { href: logsOf(pod), tabindex, title: "Its logs" }, pod.position)),
    cell("pod", h("span", { title: pod.name }, pod.name)),
    cell("node", h("span", { title: pod.node }, pod.node ?? NONE)),
    cell("phase", badge(pod.phase, lookOfPod(pod))),
    cell("restarted", count(pod.restarts)),
    cell("age", pod.created ? age(pod.created) : NONE),
    cell("trouble", blame, h("span", { title: trouble }, trouble)),
  ];
}
