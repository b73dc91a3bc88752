// The job's curves, and the rest of its last report.

import { h } from "../base/dom.js";
import { reported } from "../base/format.js";
import { Live } from "../base/poll.js";
import { Board } from "../chart/board.js";
import { chartNames } from "../chart/lines.js";
import { card, emptyState, note, pending, prose } from "../parts/notices.js";

/** @import { Curves, Metric, TabView } from "../base/types.js" */

const EVERY_MS = 5000;

/** @param {string} api @param {AbortSignal} signal @returns {TabView} */
export function curvesTab(api, signal) {
  /** @type {Live<Curves>} */
  const live = new Live(`${api}/curves`, EVERY_MS, signal);
  const board = new Board({ namesRuns: false });

  return ({ job, metrics }) => {
    const curves = live.data;
    if (!curves) return card(pending(live.problem, "the curves"));
    const names = chartNames([curves], { withCounters: true });
    const shortfall = curves.problem?.message ?? curves.note;
    return [
      names.length > 0 && shortfall && note("idle", prose(shortfall)),
      names.length ? board.view(curves, [{ label: job.name, number: 0, curves }], names) : noCurves(),
      metrics.length > 0 && lastReport(metrics),
    ];
  };
}

function noCurves() {
  const how = "The `Trainer` of transformers reports by itself. Other code calls the SDK's `update_trainjob_status`.";
  return card(emptyState("curve", "This job has reported no numbers", prose(how)));
}

/** @param {Metric[]} metrics */
function lastReport(metrics) {
  const entries = metrics.map(({ name, value }) =>
    h("div", null, h("dt", { title: name }, name), h("dd", { title: value }, reported(value))),
  );
  return [h("h2", null, "Last report"), h("dl.card.report", null, entries)];
}
