// The logs of one rank or of all, live or as the controller kept them, with a search.

import { h } from "../base/dom.js";
import { count, plural } from "../base/format.js";
import { Memo } from "../base/redraw.js";
import { param } from "../base/route.js";
import { searchField, select, toggle } from "../parts/controls.js";
import { emptyState, loading, note, problemState } from "../parts/notices.js";
import { badge, lookOf } from "../parts/state.js";
import { LogStream } from "./log-stream.js";
import { LogView } from "./log-view.js";

/** @import { Detail, Kept, TabView } from "../base/types.js" */
/** @import { Choice } from "../parts/controls.js" */
/** @import { LogLine } from "./log-stream.js" */

/** Lines of each container to start with. */
const [TAIL_OF_ONE, TAIL_OF_ALL] = [10_000, 1000];

const STATES = {
  opening: badge("Connecting", lookOf("Pending")),
  live: badge("Following", lookOf("Running")),
  ended: badge("Ended", lookOf("Suspended")),
  cut: badge("Reconnecting", lookOf("Restarting")),
};

/** @param {string} api @param {AbortSignal} signal @param {boolean} showsSecrets @returns {TabView} */
export function logsTab(api, signal, showsSecrets) {
  /** @type {{stream: Memo<LogStream | null>, kept: Memo<LogLine[]>, found: Memo<LogLine[]>, view: Memo<LogView>}} */
  const memos = { stream: new Memo(), kept: new Memo(), found: new Memo(), view: new Memo() };
  let following = new AbortController();
  // The newest lines are at the bottom, which would be out of sight below the diagnosis.
  queueMicrotask(() => document.querySelector(".tabs")?.scrollIntoView());

  /** @param {string | null} path */
  function follow(path) {
    following.abort();
    following = new AbortController();
    return path ? new LogStream(path, AbortSignal.any([signal, following.signal])) : null;
  }

  return (detail) => {
    const [kept, text] = [chosenKept(detail), param("find")];
    const path = kept ? null : `${streamPath(api)}&secrets=${showsSecrets}`;
    const stream = memos.stream.get([path], () => follow(path));
    const lines = stream?.lines ?? memos.kept.get([kept?.number, kept?.log], () => keptLines(kept));
    const search = text ? new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
    const found = memos.found.get([lines, text], () => lines.filter((line) => search?.test(line.text) ?? true));
    const view = memos.view.get([path, kept?.number, text], () => new LogView(search));
    const amount = `${search ? `${count(found.length)} of ` : ""}${plural(lines.length, "line")}`;
    const status = [h("span.spacer"), h("span.muted", null, amount), stream && STATES[stream.state]];
    const classes = [param("times") && "with-times", param("nowrap") && "unwrapped"].join(" ").trim();
    const problem = lines.length > 0 && stream?.problem;
    return [
      h("div.toolbar", null, controls(detail), status),
      kept && note("idle", `What was kept of attempt ${kept.number}: the end of the log of ${kept.pod}.`),
      h("div.card.log", { class: classes }, found.length ? view.view(found) : absence(stream, lines.length)),
      problem && note("warn", problem.message),
      [...(stream?.notes ?? [])].slice(-3).map((message) => note("idle", message)),
    ];
  };
}

/** @param {string} api */
function streamPath(api) {
  const query = new URLSearchParams({ tail: String(param("rank") ? TAIL_OF_ONE : TAIL_OF_ALL) });
  if (param("rank")) query.set("position", param("rank"));
  if (param("container")) query.set("container", param("container"));
  if (param("previous")) query.set("previous", "true");
  return `${api}/logs?${query}`;
}

/**
 * Once a job has ended and its pods are gone, there is nothing else to show.
 * @param {Detail} detail
 */
function chosenKept({ job, pods, kept }) {
  const withLogs = kept.items.filter(({ log }) => log);
  const isAllThereIs = job.finished && !pods.items.length;
  return (
    withLogs.find(({ number }) => String(number) === param("kept")) ?? (isAllThereIs ? withLogs.at(-1) : undefined)
  );
}

/** @param {Kept} [kept] @returns {LogLine[]} */
function keptLines(kept) {
  const position = kept?.position ?? kept?.pod ?? "";
  return (kept?.log ?? "")
    .trimEnd()
    .split("\n")
    .map((text, id) => ({ id, position, container: "", time: null, text }));
}

/** @param {string[]} values @returns {Choice[]} */
const choices = (values) => [...new Set(values)].map((value) => [value, value]);

/** @param {Detail} detail */
function controls(detail) {
  const pods = detail.pods.items;
  const containers = choices(pods.flatMap((pod) => pod.containers));
  const withLogs = detail.kept.items.filter(({ log }) => log);
  const attempts = withLogs.map(({ number }) => /** @type {Choice} */ ([String(number), `Kept of attempt ${number}`]));
  const ofPods = [
    select("rank", "Rank", [["", "All ranks"], ...choices(pods.map((pod) => pod.position))]),
    (containers.length > 1 || param("container")) &&
      select("container", "Container", [["", "All containers"], ...containers]),
    (pods.some((pod) => pod.restarts > 0) || param("previous")) && toggle("previous", "Before the container's restart"),
    toggle("times", "Times"),
  ];
  return [
    searchField("find", "Search the logs"),
    attempts.length > 0 && select("kept", "Attempt", [["", "Latest attempt"], ...attempts]),
    !chosenKept(detail) && ofPods,
    toggle("nowrap", "Don't wrap"),
  ];
}

/** @param {LogStream | null} stream @param {number} lines How many there are before the search. */
function absence(stream, lines) {
  if (lines) return emptyState("search", "No line matches");
  if (stream?.problem) return problemState(stream.problem, "the logs");
  if (stream?.state === "opening") return loading("the logs");
  const why = [...(stream?.notes ?? [])].at(-1);
  if (stream?.state === "ended") return emptyState("logs", "No logs", why ?? "Its pods are gone, or printed nothing.");
  return emptyState("logs", "No lines yet", why ?? "They appear here as the pods print them.");
}
