/** Finds and makes elements. Strings only ever become text nodes. */

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * A button whose class draws its sign.
 * @param {string} className
 * @param {string} title
 * @param {(event: MouseEvent) => void} onclick
 */
export function iconButton(className, title, onclick) {
  const button = make("button", { type: "button", className: `icon ${className}`, title, onclick });
  button.setAttribute("aria-label", title);
  return button;
}

/**
 * Leaves the same text alone, since replacing it would spoil a click or a selection under way.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * "params.tip_color" becomes "Tip color".
 * @param {string} name
 */
export function caption(name) {
  const words = name.slice(name.lastIndexOf(".") + 1).replace(/_|(?=\d$)/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * @param {number} count
 * @param {string} noun In the singular.
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function byteSize(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * Moves a slider, and the fill of its track.
 * @param {HTMLInputElement} slider
 * @param {string} value
 */
export function slide(slider, value) {
  slider.value = value;
  const share = (slider.valueAsNumber - +slider.min) / (+slider.max - +slider.min || 1);
  slider.style.setProperty("--share", `${100 * share}%`);
}
