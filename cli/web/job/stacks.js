// Where each rank was when the job hung, now and in earlier attempts.

import { h } from "../base/dom.js";
import { copyButton } from "../parts/controls.js";
import { card, emptyState, problemState, prose } from "../parts/notices.js";

/** @param {import("../base/types.js").Detail} detail */
export function stacksTab({ why, kept }) {
  const earlier = kept.items.filter(({ stacks }) => stacks && stacks.trim() !== why.stacks?.trim()).toReversed();
  if (why.stacks || earlier.length) {
    const listings = earlier.map(({ number, stacks }) => listing(`The hang of attempt ${number}`, stacks ?? ""));
    return [why.stacks && listing("Where each rank is stuck", why.stacks), listings];
  }
  if (kept.problem?.kind === "forbidden") return card(problemState(kept.problem, "the kept stacks"));
  const how = "If a job with `trainyard/probe` and a stall timeout hangs, this shows where each rank is stuck.";
  return card(emptyState("stacks", "No stacks of a hang", prose(how)));
}

/**
 * Frames are indented below the line that names their ranks.
 * @param {string} title
 * @param {string} stacks
 */
function listing(title, stacks) {
  const lines = stacks.split("\n").map((line) => h("span", { class: /^\S/.test(line) && "ranks" }, `${line}\n`));
  const copy = copyButton(() => stacks);
  const header = h("header", null, h("h2", null, title), h("span.spacer"), copy);
  return h("div.card.listing", { key: title }, header, h("pre.stacks", null, lines));
}
