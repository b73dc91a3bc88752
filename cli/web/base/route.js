// The address holds all that chooses a view, so that Back, reload and bookmarks work.

import { redraw } from "./redraw.js";

/** @import { JobName } from "./types.js" */
/** @typedef {Record<string, string | string[] | null>} Changes Empty values leave the address. */

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";
/** @param {string} name */
export const params = (name) => new URLSearchParams(location.search).getAll(name);

/**
 * The values of a parameter, with one added or taken out.
 * @param {string} name
 * @param {string} value
 */
export function toggled(name, value) {
  const values = params(name);
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}

/** @param {Changes} changes @param {string} [path] Another page, which starts without this one's parameters. */
export function address(changes, path) {
  const query = new URLSearchParams(path ? "" : location.search);
  for (const [name, values] of Object.entries(changes)) {
    query.delete(name);
    for (const value of [values].flat()) if (value) query.append(name, value);
  }
  return (path ?? location.pathname) + (query.size ? `?${query.toString().replaceAll("%2F", "/")}` : "");
}

/** @param {string} url */
export function go(url) {
  if (url === location.pathname + location.search) return;
  const path = location.pathname;
  history.pushState(null, "", url);
  if (path !== location.pathname) scrollTo(0, 0);
  redraw();
}

/**
 * A step that Back undoes.
 * @param {Changes} changes
 */
export const change = (changes) => go(address(changes));

/**
 * For typing and dragging, whose every step would crowd the history.
 * @param {Changes} changes
 */
export function adjust(changes) {
  history.replaceState(history.state, "", address(changes));
  redraw();
}

/** @param {JobName} job */
export const jobPath = (job) => `/jobs/${encodeURIComponent(job.namespace)}/${encodeURIComponent(job.name)}`;
/** @param {JobName} job */
export const jobId = (job) => `${job.namespace}/${job.name}`;
/** @param {string[]} ids */
export const comparePath = (ids) => address({ job: ids }, "/compare");

/**
 * Kubernetes' names need no escapes.
 * @returns {JobName | null}
 */
export function jobInPath() {
  const match = location.pathname.match(/^\/jobs\/([\w.-]+)\/([\w.-]+)\/?$/);
  return match && { namespace: match[1], name: match[2] };
}

export function startRouting() {
  addEventListener("popstate", redraw);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='/']");
    const isForAnotherTab = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || isForAnotherTab || event.defaultPrevented) return;
    event.preventDefault();
    go(link.getAttribute("href") ?? "/");
  });
}
