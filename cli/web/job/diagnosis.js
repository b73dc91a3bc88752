// Why the job is in its state, and what to try: what `kubectl trainjob why` prints.

import { h } from "../base/dom.js";
import { address } from "../base/route.js";
import { icon } from "../parts/icons.js";
import { prose } from "../parts/notices.js";
import { lookOfCause } from "../parts/state.js";

/** @import { Detail, Why } from "../base/types.js" */

/** There is nothing to try, so one line will do. */
const UNEVENTFUL = ["Training", "Completed"];

/** @param {Detail} detail */
export function diagnosis({ job, why }) {
  const look = lookOfCause(job);
  if (UNEVENTFUL.includes(job.reason)) {
    const summary = [h("h2", null, icon(look.icon), job.reason), h("span.meaning", null, prose(why.meaning))];
    const handle = h("span.handle", null, "Evidence", icon("next"));
    const details = h("details", null, h("summary", null, summary, handle), evidence(why));
    return h("section.card.diagnosis.calm", { key: "calm", class: look.tone, "aria-label": "Diagnosis" }, details);
  }
  const bare = (/** @type {string} */ text) => text.replace(/\.$/, "");
  const finding = h(
    "div.finding",
    null,
    h("h2", null, icon(look.icon), job.reason || job.phase),
    h("p.meaning", null, prose(why.meaning)),
    bare(why.message) !== bare(why.meaning) && h("p.message", null, why.message),
    why.stacks && h("p", null, h("a", { href: address({ tab: "stacks" }) }, "See where each rank is stuck")),
  );
  const advice = h("div.advice", null, h("h2", null, icon("idea"), "What to try"), h("p", null, prose(why.advice)));
  return h(
    "section.card.diagnosis",
    { class: look.tone, "aria-label": "Diagnosis" },
    h("div.verdict", null, finding, why.advice && advice),
    why.traceback && fold("Traceback", true, h("pre", { tabindex: 0 }, why.traceback)),
    fold("Evidence", false, evidence(why)),
  );
}

/** @param {string} title @param {boolean} startsOpen @param {import("../base/dom.js").Child} body */
const fold = (title, startsOpen, body) =>
  h("details", { open: startsOpen }, h("summary", null, icon("next"), title), body);

/** @param {Why} why */
function evidence({ facts, podSummary, pods, unavailable }) {
  const known = [...facts, podSummary ?? "", ...unavailable].filter(Boolean).map((fact) => h("li", null, prose(fact)));
  const troubled = pods.map((pod) => h("li", null, h("b", null, pod.name), `: ${pod.state}. ${pod.detail}`));
  return h("ul", null, known, troubled);
}
