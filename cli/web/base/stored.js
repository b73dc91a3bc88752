// What the browser remembers between visits. It is kept by port, where a cookie would go to every server here.

/**
 * A browser that blocks sites' data refuses storage. The page then works until it is reloaded.
 * @type {Map<string, string>}
 */
const unsaved = new Map();

/** @param {"secret" | "theme"} name */
export function recall(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(`trainyard.${name}`);
  } catch {
    return null;
  }
}

/** @param {"secret" | "theme"} name @param {string} value */
export function remember(name, value) {
  try {
    localStorage.setItem(`trainyard.${name}`, value);
  } catch {
    unsaved.set(name, value);
  }
}
