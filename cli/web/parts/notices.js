// What stands in for content that is absent, late or refused.

import { h } from "../base/dom.js";
import { icon } from "./icons.js";

/** @import { Child } from "../base/dom.js" */
/** @import { Problem } from "../base/types.js" */
/** @import { IconName } from "./icons.js" */

/**
 * Our own sentences have commands between backticks.
 * @param {string} text
 * @returns {Child}
 */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", null, part) : part));

/** @param {IconName} picture @param {string} title @param {Child[]} paragraphs */
export function emptyState(picture, title, ...paragraphs) {
  const body = paragraphs.map((paragraph) => paragraph && h("p", null, paragraph));
  return h("div.empty", { key: "empty" }, h("div.emblem", null, icon(picture)), h("h2", null, title), body);
}

export const backToJobs = () => h("a.button", { href: "/" }, "All jobs");

/** @param {string} what */
export function loading(what) {
  const lines = Array.from({ length: 6 }, () => h("div.skeleton"));
  return h("div.loading", { key: "loading", role: "status" }, h("p", null, `Loading ${what}…`), lines);
}

/** @param {Problem} problem @param {string} what Such as "this job's pods". */
export function problemState({ kind, message }, what) {
  const retry = "This page keeps trying, and goes on by itself.";
  switch (kind) {
    case "forbidden":
      return emptyState("lock", `You may not read ${what}`, message, prose("The role `trainyard-view` allows it."));
    case "noApi":
      return emptyState("pods", "This cluster has no TrainJobs API", message);
    case "disconnected":
    case "unreachable":
      return emptyState("offline", `Can't load ${what}`, message, retry);
    default:
      return emptyState("warning", `Can't show ${what}`, message);
  }
}

/**
 * A line beside content that is there.
 * @param {string} tone
 * @param {Child[]} text
 */
export function note(tone, ...text) {
  return h("p.note", { class: tone }, icon(tone === "idle" ? "info" : "warning"), h("span", null, text));
}

/**
 * Until the first answer comes.
 * @param {Problem | null} problem
 * @param {string} what
 */
export const pending = (problem, what) => (problem ? problemState(problem, what) : loading(what));

/** @param {Child} notice */
export const card = (notice) => h("div.card", { key: "notice" }, notice);
