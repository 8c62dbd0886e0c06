// Builds and updates elements. Nothing here parses HTML, so users' text stays text.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | null | ((event: never) => unknown)>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value === true) setAttribute(element, name, "");
    else if (value !== false && value !== null) setAttribute(element, name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @type {(element: HTMLElement | SVGElement, name: string, value: string) => void} */
function setAttribute(element, name, value) {
  // The Content-Security-Policy refuses the attribute, but not the property.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** @type {(children: Child[]) => Node[]} */
const nodes = (children) =>
  children.flatMap((child) => (typeof child === "string" ? new Text(child) : child || []));

/**
 * Makes `parent` show `children`, changing its present elements in place. A live page would
 * otherwise lose the focus, a selection or a click on every update. An element with another
 * `data-key` is replaced, and `onclick` is the only handler that is carried over.
 *
 * @param {Element} parent
 * @param {...Child} children
 */
export function update(parent, ...children) {
  const [present, wanted] = [[...parent.childNodes], nodes(children)];
  wanted.forEach((node, index) => {
    const old = present[index];
    if (old) updateNode(old, node);
    else parent.append(node);
  });
  for (const old of present.slice(wanted.length)) old.remove();
}

/** @type {(node: Node) => node is HTMLElement | SVGElement} */
const isElement = (node) => node instanceof HTMLElement || node instanceof SVGElement;

/** @type {(old: ChildNode, node: Node) => void} */
function updateNode(old, node) {
  const alike = isElement(old) && isElement(node) && old.tagName === node.tagName;
  if (!alike || old.dataset.key !== node.dataset.key) {
    if (!old.isEqualNode(node)) old.replaceWith(node);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  old.onclick = node.onclick;
  update(old, ...node.childNodes);
}
