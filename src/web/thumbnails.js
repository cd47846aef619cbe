/** Small pictures, drawn when in sight and one at a time, so the stage never waits long. */
import { render } from "./daemon.js";
import { make } from "./dom.js";

/** @type {WeakMap<Element, () => Promise<void>>} */
const painters = new WeakMap();
let queue = Promise.resolve();

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    observer.unobserve(target);
    queue = queue.then(painters.get(target));
  }
});

/**
 * A picture that is refused gets the class `failed`; choosing its subject shows why.
 * @param {import("./state.js").Fields} fields
 * @param {number} side Pixels.
 */
export function thumbnail(fields, side) {
  const canvas = make("canvas", { className: "thumbnail", width: side, height: side });
  painters.set(canvas, async () => {
    if (!canvas.isConnected) return;
    if (canvas.clientWidth === 0) return observer.observe(canvas);
    try {
      const reply = await render({ ...fields, width: String(side) });
      canvas.getContext("2d")?.drawImage(await createImageBitmap(await reply.blob()), 0, 0);
      canvas.classList.add("drawn");
    } catch {
      canvas.classList.add("failed");
    }
  });
  observer.observe(canvas);
  return canvas;
}

/**
 * A radio button that looks like its picture.
 * @param {string} group
 * @param {string} value
 * @param {string} label
 * @param {HTMLElement} picture
 */
export function pictureChoice(group, value, label, picture) {
  const radio = make("input", { type: "radio", name: group, value });
  return {
    radio,
    card: make("label", { className: "choice" }, picture, make("span", {}, label), radio),
  };
}
