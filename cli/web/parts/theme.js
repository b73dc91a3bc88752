// Light or dark: the system's choice, unless the user makes another.

import { redraw } from "../base/redraw.js";
import { iconButton } from "./controls.js";

const STORED = "trainyard.theme";
const THEMES = /** @type {const} */ (["system", "light", "dark"]);

const chosen = () => THEMES.find((theme) => theme === localStorage.getItem(STORED)) ?? "system";

export function applyTheme() {
  document.documentElement.dataset.theme = chosen();
}

export function themeButton() {
  const next = THEMES[(THEMES.indexOf(chosen()) + 1) % THEMES.length];
  return iconButton(chosen(), `Theme: ${chosen()}. Switch to ${next}`, () => {
    localStorage.setItem(STORED, next);
    applyTheme();
    redraw();
  });
}
