// The last and the best value of each metric, for each job.

import { h } from "../base/dom.js";
import { NONE, number } from "../base/format.js";
import { PROGRESS } from "../chart/lines.js";
import { icon } from "../parts/icons.js";
import { progress, stateBadge } from "../parts/state.js";
import { table } from "../parts/table.js";
import { runLink } from "./runs.js";

/** @import { NumberedRun } from "./runs.js" */

/** @param {NumberedRun[]} runs @param {string[]} metrics */
export function values(runs, metrics) {
  /** @param {string} key @param {string} title @param {(run: NumberedRun) => import("../base/dom.js").Child} cell */
  const row = (key, title, cell) => {
    const cells = runs.map((run) => h("td", null, cell(run)));
    return h("tr", { key }, h("th", { scope: "row" }, title), cells);
  };
  const measured = metrics.filter((name) => name !== PROGRESS);
  const rows = [
    row("state", "State", (run) => stateBadge(run.job)),
    row("progress", "Progress", (run) => progress(run.job)),
    measured.map((name) => row(`metric ${name}`, name, (run) => lastAndBest(run, name, bestOfAll(runs, name)))),
  ];
  const title = "Last and best values";
  return [h("h2", null, title), table(title, ["Metric", ...runs.map(runLink)], rows, "by-run")];
}

/**
 * A metric may be named `constructor`.
 * @param {NumberedRun} run
 * @param {string} name
 */
const valuesOf = (run, name) => (Object.hasOwn(run.values, name) ? run.values[name] : null);

/** @param {NumberedRun[]} runs @param {string} name */
function bestOfAll(runs, name) {
  const bests = runs.map((run) => valuesOf(run, name)?.best).filter((best) => typeof best === "number");
  const series = runs.flatMap((run) => run.curves.series).find((series) => series.name === name);
  if (bests.length < 2) return null;
  return series?.better === "higher" ? Math.max(...bests) : Math.min(...bests);
}

/** @param {NumberedRun} run @param {string} name @param {number | null} record */
function lastAndBest(run, name, record) {
  const { last, best } = valuesOf(run, name) ?? {};
  if (last === undefined || best === undefined) return h("span.faint", null, NONE);
  const mark = { role: "img", "aria-label": "The best of these jobs", title: "The best of these jobs" };
  const star = best === record && h("span", mark, icon("star"));
  return [
    h("b", null, number(last)),
    best !== null && h("span.best", { class: star && "leads" }, ` best ${number(best)}`, star),
  ];
}
