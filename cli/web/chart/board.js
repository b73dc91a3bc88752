// A chart for each metric, of one job or of several.

import { h } from "../base/dom.js";
import { count, number } from "../base/format.js";
import { Memo } from "../base/redraw.js";
import { change, param, params, toggled } from "../base/route.js";
import { button, iconButton } from "../parts/controls.js";
import { emptyState, note } from "../parts/notices.js";
import { Chart } from "./chart.js";
import { hasSteps, lineOf, PROGRESS, titleOf } from "./lines.js";
import { extent } from "./scale.js";
import { readSettings, toolbar } from "./settings.js";

/** @import { Picture } from "./frame.js" */
/** @import { Source } from "./lines.js" */
/** @import { Axis, Range } from "./scale.js" */
/** @import { Settings } from "./settings.js" */

const FIRST_CHARTS = 12;

export class Board {
  /** @type {Map<string, Chart>} */
  #charts = new Map();
  /** @type {Memo<import("../base/dom.js").View>} */
  #view = new Memo();
  #namesRuns;

  /** @param {{namesRuns: boolean}} options Whether it has several jobs to tell apart. */
  constructor({ namesRuns }) {
    this.#namesRuns = namesRuns;
  }

  /**
   * @param {unknown} data Drawn again only when this or the address changes.
   * @param {Source[]} sources
   * @param {string[]} names
   */
  view(data, sources, names) {
    return this.#view.get([data, location.search], () => this.#build(sources, names));
  }

  /** @param {Source[]} sources @param {string[]} names */
  #build(sources, names) {
    const stepless = sources.filter((source) => !hasSteps(source.curves));
    /** @type {Axis[]} */
    const times = this.#namesRuns ? ["elapsed", "clock"] : ["clock", "elapsed"];
    const settings = readSettings(stepless.length < sources.length ? [...times, "step"] : times);
    const filter = param("metric").toLowerCase();
    const matching = names.filter((name) => titleOf(name).toLowerCase().includes(filter));
    const shown = param("charts") === "all" ? matching : matching.slice(0, FIRST_CHARTS);
    const cards = this.#pictures(sources, shown, settings).map((picture) => this.#card(picture));
    const leftOut = settings.axis === "step" ? stepless.map((source) => source.label).join(", ") : "";
    const showAll = () => change({ charts: "all" });
    return h(
      "div.stack",
      { key: "board" },
      toolbar(settings),
      leftOut && note("idle", `Not drawn, for lack of reported steps: ${leftOut}.`),
      shown.length ? h("div.charts", null, cards) : emptyState("search", "No metric matches"),
      shown.length < matching.length && button(null, `Show all ${count(matching.length)} charts`, showAll),
    );
  }

  /** @param {Source[]} sources @param {string[]} names @param {Settings} settings @returns {Picture[]} */
  #pictures(sources, names, { axis, zoom, smoothing, ignoresOutliers }) {
    const charts = names.map((name) => {
      const lines = sources.flatMap((source) => {
        const series = source.curves.series.find((series) => series.name === name);
        return series ? [lineOf(source, series, axis, smoothing)] : [];
      });
      return { name, lines, isLog: params("log").includes(name), isSmoothed: smoothing > 0 && name !== PROGRESS };
    });
    const lines = charts.flatMap((chart) => chart.lines);
    const [low, high] = extent(lines.flatMap((line) => [...line.points.map(({ x }) => x), ...line.restarts])) ?? [0, 0];
    const room = axis === "step" ? 1 : 1000;
    /** @type {Range} */
    const whole = low < high ? [low, high] : [low - room, high + room];
    return charts.map((chart) => ({ ...chart, axis, whole, zoom, ignoresOutliers, namesRuns: this.#namesRuns }));
  }

  /** @param {Picture} picture */
  #card(picture) {
    const { name, isLog, lines } = picture;
    const chart = this.#charts.get(name) ?? new Chart(picture);
    this.#charts.set(name, chart);
    const [title, isWide] = [titleOf(name), params("wide").includes(name)];
    const last = this.#namesRuns ? undefined : lines[0]?.points.at(-1);
    const logProps = { class: "quiet small", "aria-pressed": isLog, "aria-label": `Log scale for ${title}` };
    const resize = () => change({ wide: toggled("wide", name) });
    const header = h(
      "header",
      null,
      h("h3", { title }, title),
      last && h("span.last", { title: "The last value" }, number(last.value)),
      h("span.spacer"),
      button(null, "log", () => change({ log: toggled("log", name) }), logProps),
      iconButton(isWide ? "shrink" : "expand", `${isWide ? "Shrink" : "Enlarge"} ${title}`, resize),
    );
    return h("section.card.chart-card", { key: name, class: isWide && "wide" }, header, chart.show(picture));
  }
}
