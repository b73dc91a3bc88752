// The job as YAML. The server leaves secrets out until they are asked for.

import { h } from "../base/dom.js";
import { plural } from "../base/format.js";
import { Live } from "../base/poll.js";
import { Memo } from "../base/redraw.js";
import { copyButton } from "../parts/controls.js";
import { pending } from "../parts/notices.js";

const EVERY_MS = 10_000;

/**
 * @param {string} api
 * @param {AbortSignal} signal
 * @param {boolean} showsSecrets
 * @returns {import("../base/types.js").TabView}
 */
export function manifestTab(api, signal, showsSecrets) {
  /** @type {Live<{yaml: string, hidden: number}>} */
  const live = new Live(`${api}/manifest?secrets=${showsSecrets}`, EVERY_MS, signal);
  /** @type {Memo<import("../base/dom.js").View>} */
  const listing = new Memo();

  return () => {
    const { yaml = "", hidden = 0 } = live.data ?? {};
    const header = h(
      "header",
      null,
      h("h2", null, "TrainJob"),
      hidden > 0 && h("span.muted", null, `${plural(hidden, "value")} hidden`),
      h("span.spacer"),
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
