// A job's name, state and main figures.

import { h } from "../base/dom.js";
import { age, count, eta, moment, NONE, plural, secondsBetween, span } from "../base/format.js";
import { address } from "../base/route.js";
import { icon } from "../parts/icons.js";
import { progress, stateBadge } from "../parts/state.js";
import { actions } from "./actions.js";

/** @import { Child } from "../base/dom.js" */
/** @import { Detail } from "../base/types.js" */

/** @param {Detail} detail @param {() => void} refresh */
export function header(detail, refresh) {
  const { job } = detail;
  const namespace = h("a", { href: address({ namespace: job.namespace }, "/") }, job.namespace);
  const trail = h("nav.trail", { "aria-label": "Breadcrumb" }, h("a", { href: "/" }, "Jobs"), icon("next"), namespace);
  const particulars = [job.runtime, job.nodes && plural(job.nodes, "node"), job.queue && `queue ${job.queue}`];
  const labels = Object.entries(job.labels ?? {}).map(([key, value]) => {
    const label = `${key}=${value}`;
    return h("a.tag", { href: address({ q: label }, "/"), title: "Jobs with this label" }, label);
  });
  return h(
    "header.job-header",
    null,
    h(
      "div",
      null,
      trail,
      h("div.title", null, h("h1", null, job.name), stateBadge(job)),
      h("p.particulars", null, h("span", null, particulars.filter(Boolean).join(" · ")), labels),
    ),
    actions(detail, refresh),
  );
}

/** @param {string} label @param {Child} value @param {string | null} [time] Shown on hover. */
function figure(label, value, time) {
  return h("div", { title: time ? moment(time) : null }, h("dt", null, label), h("dd", null, value));
}

/** @param {Detail} detail */
export function figures({ job, why }) {
  const ago = (/** @type {string | null} */ time) => (time ? `${age(time)} ago` : NONE);
  const took = job.started && span(secondsBetween(job.started, job.finished));
  return h(
    "dl.card.figures",
    null,
    figure("Progress", progress(job)),
    job.finished ? figure("Finished", ago(job.finished), job.finished) : figure("ETA", eta(job)),
    took
      ? figure(job.finished ? "Took" : "Elapsed", took, job.started)
      : figure("Created", ago(job.created), job.created),
    figure("Last report", ago(job.reported), job.reported),
    figure("Restarts", count(job.restarts)),
    figure("Goodput", why.goodput === null ? NONE : `${Math.round(100 * why.goodput)}%`),
  );
}
