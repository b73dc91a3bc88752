// The job as YAML. The server leaves secrets out until they are asked for.

import { h } from "../base/dom.js";
import { plural } from "../base/format.js";
import { Live } from "../base/poll.js";
import { Memo, redraw } from "../base/redraw.js";
import { copyButton, secretsButton } from "../parts/controls.js";
import { pending } from "../parts/notices.js";

const EVERY_MS = 10_000;

/** @param {string} api @param {AbortSignal} signal @returns {import("../base/types.js").TabView} */
export function manifestTab(api, signal) {
  /** @type {Live<{yaml: string, hidden: number}>} */
  const live = new Live(`${api}/manifest`, EVERY_MS, signal);
  /** @type {Memo<import("../base/dom.js").View>} */
  const listing = new Memo();
  let [hasSecrets, showsSecrets] = [false, false];

  function flip() {
    showsSecrets = !showsSecrets;
    // They go at once, whether or not the server answers.
    if (!showsSecrets) live.data = null;
    live.follow(`${api}/manifest${showsSecrets ? "?secrets=true" : ""}`);
    redraw();
  }

  return () => {
    const { yaml = "", hidden = 0 } = live.data ?? {};
    hasSecrets ||= hidden > 0;
    const header = h(
      "header",
      null,
      h("h2", null, "TrainJob"),
      hidden > 0 && h("span.muted", null, `${plural(hidden, "value")} hidden`),
      h("span.spacer"),
      hasSecrets && secretsButton(showsSecrets, flip),
      copyButton(() => yaml),
    );
    const body = listing.get([yaml], () => h("pre.yaml", { tabindex: 0 }, highlighted(yaml)));
    return h("div.card.listing", null, header, live.data ? body : pending(live.problem, "the manifest"));
  };
}

/** @param {string} yaml */
function highlighted(yaml) {
  return yaml.split(/(?<=\n)/).map((line) => {
    const [, indent = "", key = "", rest = line] = line.match(/^([ -]*)(\w[\w./-]*:)(\s.*)$/s) ?? [];
    return h("span", null, indent, key && h("span.key", null, key), rest);
  });
}
