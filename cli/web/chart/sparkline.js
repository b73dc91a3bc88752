// A curve the size of a word.

import { h } from "../base/dom.js";
import { extent, padded, scale } from "./scale.js";

const [WIDTH, HEIGHT, MARGIN] = [96, 28, 3];

/** @param {import("../base/types.js").Sparkline} curve */
export function sparkline({ name, points }) {
  const all = points.map(([time, value]) => ({ time, value: Number(value) }));
  const finite = all.filter(({ value }) => Number.isFinite(value));
  const x = scale(extent(all.map(({ time }) => time)) ?? [0, 1], [MARGIN, WIDTH - MARGIN]);
  const y = scale(padded(extent(finite.map(({ value }) => value)) ?? [0, 1], false), [HEIGHT - 1, 1]);
  const line = finite.map(({ time, value }) => `${x(time).toFixed(1)} ${y(value).toFixed(1)}`).join("L");
  const nan = all.findLast(({ value }) => !Number.isFinite(value));
  return h(
    "svg.sparkline",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `The curve of ${name}` },
    line && h("path.area", { d: `M${x(finite[0].time)} ${HEIGHT}L${line}V${HEIGHT}z` }),
    line && h("path.line", { d: `M${line}h0` }),
    nan && h("path.nan", { d: `M${x(nan.time) - 2.5} 2l5 5m0-5l-5 5` }),
  );
}
