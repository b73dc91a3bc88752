// Light or dark: the system's choice, unless the user makes another.

import { redraw } from "../base/redraw.js";
import { recall, remember } from "../base/stored.js";
import { iconButton } from "./controls.js";

const THEMES = /** @type {const} */ (["system", "light", "dark"]);

const chosen = () => THEMES.find((theme) => theme === recall("theme")) ?? "system";

export function applyTheme() {
  document.documentElement.dataset.theme = chosen();
}

export function themeButton() {
  const next = THEMES[(THEMES.indexOf(chosen()) + 1) % THEMES.length];
  return iconButton(chosen(), `Theme: ${chosen()}. Switch to ${next}`, () => {
    remember("theme", next);
    applyTheme();
    redraw();
  });
}
