// Views describe their elements, and `render` changes only what differs. So an update leaves focus, selection and
// scrolling alone. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Record<string, any>} Props Attributes, and `key`, `style` (an object) and listeners such as `onclick`. */
/** @typedef {{tag: string, classes: string[], props: Props, children: Child[]}} View */
/** @typedef {View | Element | string | number | false | null | undefined | Children} Child */
/** @typedef {{length: number, [index: number]: Child}} Children */

const SVG = "http://www.w3.org/2000/svg";
/** The user changes these, and their attributes hold only the first value. */
const LIVE_PROPERTIES = ["value", "checked"];

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();
/** @type {WeakMap<Element, View>} */
const views = new WeakMap();

/**
 * @param {string} selector A tag and its classes, as in `div.card`.
 * @param {Props | null} [props]
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, classes, props: props ?? {}, children };
}

/**
 * An element for a part that draws itself. Views can hold it as a child.
 * @param {string} selector
 * @param {Props} [props]
 */
export function element(selector, props) {
  const view = h(selector, props);
  const made = document.createElement(view.tag);
  update(made, view);
  return made;
}

/** @param {Element} parent @param {Child[]} children */
export function render(parent, ...children) {
  const old = new Map([...parent.childNodes].map((node) => [keys.get(node), node]));
  const nodes = flatten(children, "").map(([key, child]) => {
    if (child instanceof Element) return child;
    const node = old.get(key) ?? create(parent, child);
    // Should two children share a key, the second gets a node of its own.
    old.delete(key);
    keys.set(node, key);
    if (typeof child !== "string") update(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
    return node;
  });
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  arrange(parent, nodes);
}

/**
 * A child without a key is known by its place, and an absent child keeps its place.
 * @param {Child[]} children @param {string} path @returns {[string, View | Element | string][]}
 */
function flatten(children, path) {
  return children.flatMap((child, index) => {
    const place = `${path}.${index}`;
    if (child === null || child === undefined || child === false || child === "") return [];
    if (Array.isArray(child)) return flatten(child, place);
    if (typeof child !== "object") return [[place, String(child)]];
    if (child instanceof Element) return [[place, child]];
    const view = /** @type {View} */ (child);
    return [[view.props.key === undefined ? `${view.tag}${place}` : `${view.tag}${path}#${view.props.key}`, view]];
  });
}

/** @param {Element} parent @param {View | string} child */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode(child);
  const isSvg = child.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/**
 * Moving a node would take its focus or selection away, so the others move around it.
 * @param {Element} parent
 * @param {Node[]} nodes
 */
function arrange(parent, nodes) {
  const isInPlace = nodes.every((node, index) => parent.childNodes[index] === node);
  if (isInPlace) return;
  const holding = (/** @type {Node | null | undefined} */ inner) => nodes.find((node) => node.contains(inner ?? null));
  const fixed = parent.firstChild && (holding(document.activeElement) ?? holding(getSelection()?.anchorNode));
  let next = null;
  for (const node of nodes.toReversed()) {
    const isAstray = node.parentNode !== parent || (node !== fixed && node.nextSibling !== next);
    if (isAstray) parent.insertBefore(node, next);
    next = node;
  }
}

/** @param {HTMLElement} node @param {View} view */
function update(node, view) {
  const before = views.get(node);
  if (before === view) return;
  views.set(node, view);
  setAttribute(node, "class", [...view.classes, view.props.class].filter(Boolean).join(" ") || null);
  for (const name of Object.keys({ ...before?.props, ...view.props })) {
    const value = view.props[name];
    if (name === "key" || name === "class" || LIVE_PROPERTIES.includes(name)) continue;
    if (name === "style") setStyle(node, before?.props.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), dispatch);
    else if (value !== before?.props[name]) setAttribute(node, name, value);
  }
  render(node, ...view.children);
  // Last, because a select needs its options.
  for (const name of LIVE_PROPERTIES.filter((name) => name in view.props)) {
    const isUnset = node instanceof HTMLOptionElement && !node.hasAttribute(name);
    if (isUnset || Reflect.get(node, name) !== view.props[name]) Reflect.set(node, name, view.props[name]);
  }
}

/** @this {Element} @param {Event} event */
function dispatch(event) {
  views.get(this)?.props[`on${event.type}`]?.(event);
}

/** @param {Element} node @param {string} name @param {unknown} value */
function setAttribute(node, name, value) {
  const isFlag = typeof value === "boolean" && !name.startsWith("aria-");
  if (isFlag) node.toggleAttribute(name, value);
  else if (value === null || value === undefined) node.removeAttribute(name);
  else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, String(value));
}

/**
 * The content security policy forbids the attribute, but not this.
 * @param {HTMLElement} node
 * @param {Props} [before]
 * @param {Props} [style]
 */
function setStyle(node, before, style) {
  for (const name of Object.keys({ ...before, ...style })) node.style.setProperty(name, style?.[name] ?? null);
}
