// What every page has around it: the top bar, and the state of the connection.

import { h } from "../base/dom.js";
import { feed } from "../base/feed.js";
import { iconButton } from "./controls.js";
import { icon } from "./icons.js";
import { emptyState, prose } from "./notices.js";
import { showShortcuts } from "./shortcuts.js";
import { themeButton } from "./theme.js";
import { toasts } from "./toasts.js";

/** @import { Child } from "../base/dom.js" */

const LIGHTS = new Map([
  ["loading", ["idle", "Connecting"]],
  ["connected", ["good", "Live"]],
  ["forbidden", ["warn", "Limited"]],
  ["noApi", ["warn", "No API"]],
  ["unauthorized", ["warn", "Locked"]],
]);

/** @param {string} path @param {Child} content */
export function shell(path, content) {
  const skip = () => document.querySelector("main")?.focus();
  const isLocked = feed.connection.state === "unauthorized";
  return [
    h("button.button.skip", { type: "button", onclick: skip }, "Skip to the content"),
    h("div.top", null, topBar(path), h("div", { role: "alert" }, outage())),
    h("main", { key: path, tabindex: -1 }, isLocked ? locked() : content),
    toasts(),
  ];
}

/** @param {string} path */
function topBar(path) {
  /** @param {string} href @param {import("./icons.js").IconName} picture @param {string} label */
  const link = (href, picture, label) =>
    h(
      "a",
      { href, "aria-current": path === href ? "page" : (href === "/" && path.startsWith("/jobs/")) || null },
      icon(picture),
      label,
    );
  const [tone, word] = LIGHTS.get(feed.connection.state) ?? ["bad", "Offline"];
  const logo = h("img", { src: "/assets/icon.svg", alt: "", width: 24, height: 24 });
  return h(
    "header.top-bar",
    null,
    h("a.brand", { href: "/", "aria-label": "Trainyard" }, logo, h("span", null, "Trainyard")),
    h("nav", { "aria-label": "Pages" }, link("/", "list", "Jobs"), link("/compare", "compare", "Compare")),
    scope(),
    h("span.light", { class: tone }, word),
    h("span.with-keyboard", null, iconButton("keyboard", "Keyboard shortcuts", showShortcuts)),
    themeButton(),
  );
}

function scope() {
  const { session } = feed;
  if (!session) return null;
  const namespace = session.allNamespaces ? "all namespaces" : session.namespace;
  const title = `kubectl trainjob ${session.version}`;
  return h("span.scope", { title }, session.server, h("span.faint", null, " / "), h("b", null, namespace));
}

function outage() {
  const { state, message } = feed.connection;
  if (LIGHTS.has(state)) return null;
  const [title, cause] =
    state === "unreachable"
      ? ["Disconnected.", prose("`kubectl trainjob ui` has stopped, or doesn't answer.")]
      : ["The cluster can't be reached.", message];
  const text = h(
    "span",
    null,
    h("b", null, title),
    " What you see may be old. Reconnecting… ",
    h("small", null, cause),
  );
  return h("p.outage.warn", null, icon("offline"), text);
}

function locked() {
  return emptyState(
    "lock",
    "Open the address that the command printed",
    prose("Each run of `kubectl trainjob ui` has a secret of its own, and this browser doesn't have this run's."),
    prose("The address is in its terminal, and ends with `#token=…`."),
  );
}
