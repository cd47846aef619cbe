/** The meshes that can be chosen, and what to call them. */
import { callForJson } from "./daemon.js";
import { caption } from "./dom.js";

const DEMOS = ["demo:knot", "demo:torus", "demo:sphere", "demo:cube"];

/** @type {Set<string>} */
export const meshNames = new Set(DEMOS);

/**
 * The file names of the listed meshes that are named by their hash.
 * @type {Map<string, string>}
 */
const fileNames = new Map();

export async function loadLibrary() {
  const { meshes } = await callForJson("v1/meshes");
  for (const { name, hash, filename } of meshes) {
    meshNames.add(name);
    if (name === hash && filename) fileNames.set(name, filename);
  }
}

/**
 * An upload is stored under its hash and may be past the first page of the listing, so this
 * browser remembers its file's name.
 * @param {string} name
 * @param {string} fileName
 */
export function remember(name, fileName) {
  meshNames.add(name);
  localStorage.setItem(`facetd-mesh:${name}`, fileName);
}

/** @param {string} name */
export function meshLabel(name) {
  if (DEMOS.includes(name)) return caption(name.slice("demo:".length));
  return localStorage.getItem(`facetd-mesh:${name}`) ?? fileNames.get(name) ?? name;
}
