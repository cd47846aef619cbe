/** Converts between the API's colours and a colour picker, which knows only #rrggbb. */

/** @param {number} linear */
function encode(linear) {
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
}

/** @param {number} encoded */
function decode(encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : ((encoded + 0.055) / 1.055) ** 2.4;
}

/** @param {string} color */
function readTriple(color) {
  const parts = color.split(",").map(Number);
  return parts.length === 3 && parts.every((part) => part >= 0 && part < Infinity) ? parts : null;
}

/**
 * A colour brighter than white shows its hue. Undefined for what is not a visible colour.
 * @param {string} color
 */
export function toPicker(color) {
  const triple = readTriple(color);
  if (triple) {
    const peak = Math.max(1, ...triple);
    const bytes = triple.map((part) => Math.round(255 * encode(part / peak)));
    return `#${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }
  const digits = /^#?([\da-f]{3}|[\da-f]{6}|[\da-f]{8})$/i.exec(color)?.[1];
  return digits && `#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits.slice(0, 6)}`;
}

/**
 * The picked colour, at the strength of `previous` if that was brighter than white.
 * @param {string} picked
 * @param {string} previous
 */
export function fromPicker(picked, previous) {
  const peak = Math.max(...(readTriple(previous) ?? [0]));
  if (peak <= 1) return picked;
  const parts = [1, 3, 5].map((at) => decode(parseInt(picked.slice(at, at + 2), 16) / 255));
  return parts.map((part) => Number((part * peak).toFixed(3))).join(",");
}
