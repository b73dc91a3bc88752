// The fields in which the jobs' specs differ.

import { h } from "../base/dom.js";
import { secretsButton } from "../parts/controls.js";
import { note } from "../parts/notices.js";
import { table } from "../parts/table.js";
import { runLink } from "./runs.js";

/** @import { Difference } from "../base/types.js" */
/** @typedef {{areShown: boolean, areStale: boolean, flip: () => void}} Secrets */

/** @param {import("./runs.js").NumberedRun[]} runs @param {Difference[]} fields @param {Secrets} secrets */
export function differences(runs, fields, secrets) {
  const title = "What differs in their specs";
  const hasSecrets = secrets.areShown || secrets.areStale || fields.some((field) => field.hidden);
  const reveal = hasSecrets && secretsButton(secrets.areShown, secrets.flip);
  const shown = secrets.areStale ? fields.map((field) => ({ ...field, values: field.values.map(() => "…") })) : fields;
  const headings = ["Field", ...runs.map(runLink)];
  return [
    h("div.toolbar.section", null, h("h2", null, title), h("span.spacer"), reveal),
    fields.length ? table(title, headings, shown.map(row), "by-run specs") : note("idle", "Their specs are the same."),
  ];
}

/** @param {Difference} field */
function row({ path, values }) {
  const breakable = path.split(/(?=[.[])/).map((part) => [h("wbr"), part]);
  const cells = values.map((value) =>
    h("td", null, value === null ? h("i.faint", null, "not set") : h("div", null, value)),
  );
  return h("tr", { key: path }, h("th", { scope: "row" }, breakable), cells);
}
