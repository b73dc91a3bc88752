// Buttons and fields. Those that choose a view keep their value in the address.

import { h } from "../base/dom.js";
import { adjust, change, param } from "../base/route.js";
import { icon } from "./icons.js";
import { toast } from "./toasts.js";

/** @import { Props } from "../base/dom.js" */
/** @import { IconName } from "./icons.js" */
/** @typedef {[value: string, label: string]} Choice */
/** @typedef {{target: HTMLInputElement}} FieldEvent */

/** @param {IconName | null} picture @param {string} label @param {() => void} onclick @param {Props} [props] */
export function button(picture, label, onclick, props) {
  return h("button.button", { type: "button", onclick, ...props }, picture && icon(picture), label);
}

/** @param {IconName} picture @param {string} label @param {() => void} onclick */
export function iconButton(picture, label, onclick) {
  return h("button.button.quiet.square", { type: "button", onclick, title: label, "aria-label": label }, icon(picture));
}

/**
 * @param {string} name The parameter.
 * @param {string} label
 * @param {string} [placeholder]
 */
export function searchField(name, label, placeholder = label) {
  // The first letter is a step in the history, so that Back undoes a whole search.
  const oninput = (/** @type {FieldEvent} */ { target }) => (param(name) ? adjust : change)({ [name]: target.value });
  const props = { type: "search", "aria-label": label, placeholder, spellcheck: "false", autocomplete: "off" };
  const field = h("input", { ...props, value: param(name), oninput });
  return h("label.search", null, icon("search"), field, h("kbd", { "aria-hidden": true }, "/"));
}

/**
 * @param {string} name The parameter.
 * @param {string} label
 * @param {Choice[]} choices
 */
export function select(name, label, choices) {
  const value = param(name);
  // An address may name what is gone, and the field should still show what the view is filtered by.
  const all = choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value]];
  const onchange = (/** @type {FieldEvent} */ { target }) => change({ [name]: target.value });
  const options = all.map(([choice, text]) => h("option", { key: choice, value: choice }, text));
  return h("select", { key: name, "aria-label": label, value, onchange }, options);
}

/**
 * @param {string} name The parameter.
 * @param {string} label
 */
export function toggle(name, label) {
  const onchange = () => change({ [name]: param(name) ? null : "1" });
  return h("label.toggle", null, h("input", { type: "checkbox", checked: Boolean(param(name)), onchange }), label);
}

/** @param {string} label @param {Choice[]} choices @param {string} chosen @param {(value: string) => void} choose */
export function segments(label, choices, chosen, choose) {
  const buttons = choices.map(([value, text]) =>
    h("button", { key: value, type: "button", "aria-pressed": value === chosen, onclick: () => choose(value) }, text),
  );
  return h("div.segments", { role: "group", "aria-label": label }, buttons);
}

/** @param {() => string} text */
export function copyButton(text) {
  return button("copy", "Copy", () =>
    navigator.clipboard.writeText(text()).then(
      () => toast("good", "Copied"),
      () => toast("bad", "The browser doesn't let this page copy. Select the text instead."),
    ),
  );
}

/**
 * Whether secrets show is never in the address, so that a link or a reload can't reveal them.
 * @param {boolean} areShown
 * @param {() => void} flip
 * @param {string} [className]
 */
export function secretsButton(areShown, flip, className) {
  return button(areShown ? "lock" : "eye", areShown ? "Hide secrets" : "Show secrets", flip, { class: className });
}
