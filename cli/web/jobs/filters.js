// The search, menus and state buttons above the list.

import { h } from "../base/dom.js";
import { byName, count } from "../base/format.js";
import { change, param, params, toggled } from "../base/route.js";
import { searchField, select } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { lookOf, PHASES } from "../parts/state.js";
import { FACETS } from "./query.js";

/** @import { Job } from "../base/types.js" */
/** @import { Choice } from "../parts/controls.js" */

/**
 * A menu shows only where there is something to choose.
 * @param {Job[]} jobs
 */
export function fields(jobs) {
  const menus = FACETS.map(([field, label, everything]) => {
    const values = new Set(jobs.map((job) => job[field]));
    const named = [...values].flatMap((value) => value || []).sort(byName);
    const choices = named.map((value) => /** @type {Choice} */ ([value, value]));
    return (values.size > 1 || Boolean(param(field))) && select(field, label, [["", everything], ...choices]);
  });
  return [searchField("q", "Search jobs", "Search names, labels and causes"), menus];
}

/** @param {number} total @param {Map<string, Job[]>} byPhase */
export function stateFilter(total, byPhase) {
  const chosen = params("state");
  const chips = [...new Set([...PHASES, ...byPhase.keys(), ...chosen])].map((phase) => {
    const [amount, look] = [byPhase.get(phase)?.length ?? 0, lookOf(phase)];
    const onclick = () => change({ state: toggled("state", phase) });
    const props = { key: phase, type: "button", "aria-pressed": chosen.includes(phase), onclick };
    const tone = amount ? look.tone : "idle none";
    return h("button.chip", { ...props, class: tone }, icon(look.icon), phase, " ", h("b", null, count(amount)));
  });
  const props = { type: "button", "aria-pressed": !chosen.length, onclick: () => change({ state: null }) };
  const all = h("button.chip.idle", props, "All ", h("b", null, count(total)));
  return h("div.chips", { role: "group", "aria-label": "States" }, all, chips);
}

export const clearFilters = () => change({ q: null, state: null, namespace: null, runtime: null, queue: null });
