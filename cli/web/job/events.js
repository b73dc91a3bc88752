// The Events of the job, its JobSet, its Jobs and its pods.

import { h } from "../base/dom.js";
import { age, count, moment } from "../base/format.js";
import { param } from "../base/route.js";
import { searchField, toggle } from "../parts/controls.js";
import { card, emptyState, problemState } from "../parts/notices.js";
import { badge } from "../parts/state.js";
import { table } from "../parts/table.js";

/** @import { Detail, JobEvent } from "../base/types.js" */

/** @param {Detail} detail */
export function eventsTab({ events: { items, problem } }) {
  if (problem) return card(problemState(problem, "this job's Events"));
  if (!items.length) return card(emptyState("events", "No Events", "Kubernetes keeps them for an hour, by default."));
  const [text, onlyWarnings] = [param("event").toLowerCase(), param("warnings")];
  const events = items.filter((event) => {
    const mentions = [event.object, event.reason, event.message].join("\n").toLowerCase().includes(text);
    return mentions && (!onlyWarnings || event.type === "Warning");
  });
  const headings = ["When", "Reason", "Object", "Message"];
  return [
    h("div.toolbar", null, searchField("event", "Search Events"), toggle("warnings", "Only warnings")),
    events.length
      ? table("Events", headings, events.map(row), "folds")
      : card(emptyState("search", "No Event matches")),
  ];
}

/** @param {JobEvent} event */
function row({ time, type, object, reason, message, count: times }) {
  const look = badge(reason, type === "Warning" ? { icon: "warning", tone: "warn" } : { icon: "info", tone: "idle" });
  return h(
    "tr",
    { key: [time, object, reason, message].join() },
    h("td", { title: moment(time) }, `${age(time)} ago`),
    h("td", { title: type }, look, times > 1 && h("span.muted", null, ` ×${count(times)}`)),
    h("td.muted", null, object),
    h("td.wraps", null, message),
  );
}
