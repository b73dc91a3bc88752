// A modal dialog. The browser holds the focus inside it, closes it on Escape, and gives the focus back.

import { problemOf } from "../base/api.js";
import { element, h, render } from "../base/dom.js";
import { button } from "./controls.js";
import { note } from "./notices.js";

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {import("../base/dom.js").Child} body
 * @property {{label: string, isRisky?: boolean, run: (fields: FormData) => Promise<void>}} [action]
 *   If it throws, the dialog stays open and shows why.
 */

/** @param {Dialog} content */
export function openDialog({ title, body, action }) {
  const props = { "aria-labelledby": "dialog-title", onclose };
  const dialog = /** @type {HTMLDialogElement} */ (element("dialog", props));
  const close = () => dialog.close();
  let isBusy = false;

  function onclose() {
    dialog.remove();
    removeEventListener("popstate", close);
    // The button that opened it may have gone with its page.
    if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
  }

  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy || !action) return;
    const fields = new FormData(event.target);
    isBusy = true;
    draw(null);
    const refusal = await action.run(fields).then(close, (error) => problemOf(error).message);
    isBusy = false;
    draw(refusal ?? null);
  }

  /** @param {string | null} refusal */
  function draw(refusal) {
    const style = action?.isRisky ? "danger" : "primary";
    const buttons = [
      button(null, action ? "Cancel" : "Close", close),
      action && h("button.button", { class: style, "aria-disabled": isBusy }, action.label),
    ];
    const alert = h("div", { role: "alert" }, refusal && note("bad", refusal));
    const heading = h("h2", { id: "dialog-title" }, title);
    render(dialog, h("form", { onsubmit }, heading, body, alert, h("footer", null, buttons)));
  }

  draw(null);
  document.body.append(dialog);
  dialog.showModal();
  // It is about the page that Back leaves.
  addEventListener("popstate", close);
}
