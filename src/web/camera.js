/**
 * The camera of the picture on the stage, from the daemon's Facetd-Camera header. Points are in the
 * file's coordinates. In the picture, x runs right and y up from its centre, in half heights.
 *
 * @typedef {number[]} Vector
 * @typedef {object} View
 * @property {string} mesh
 * @property {Record<string, string>} fields They give the same camera in another request.
 * @property {Vector} eye
 * @property {Vector[]} axes Right, up and backward.
 * @property {(depth: number) => number} halfHeight Of the picture, that far in front of the eye.
 * @property {Record<string, number>} angles `camera.yaw` and `camera.pitch`, before any turns.
 */
import { currentModel } from "./model.js";
import { frameCount, isSequence, setting } from "./sequence.js";
import * as state from "./state.js";

const DEGREE = Math.PI / 180;

/** @type {Record<string, Vector[]>} The upright model's right, up and front, by its up axis. */
const UPRIGHT = {
  x: [
    [0, -1, 0],
    [1, 0, 0],
    [0, 0, 1],
  ],
  y: [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ],
  z: [
    [1, 0, 0],
    [0, 0, 1],
    [0, -1, 0],
  ],
  "-x": [
    [0, 1, 0],
    [-1, 0, 0],
    [0, 0, 1],
  ],
  "-y": [
    [1, 0, 0],
    [0, -1, 0],
    [0, 0, -1],
  ],
  "-z": [
    [1, 0, 0],
    [0, 0, -1],
    [0, 1, 0],
  ],
};

/** @type {View | null} */
let shown = null;

/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);
/** @type {(vectors: Vector[], weights: number[]) => Vector} */
const mix = (vectors, weights) =>
  [0, 1, 2].map((axis) => vectors.reduce((sum, v, i) => sum + v[axis] * weights[i], 0));

/**
 * @param {string} header
 * @param {number} frame That of the picture.
 * @returns {View}
 */
export function readView(header, frame) {
  const fields = Object.fromEntries(new URLSearchParams(header));
  const [eye, target, [roll], [fov], [zoom]] = ["eye", "target", "roll", "fov", "zoom"].map(
    (name) => fields[`camera.${name}`].split(",").map(Number),
  );
  const givenUp = state.get("up")?.toLowerCase().replace("+", "");
  const [east, sky, front] = UPRIGHT[givenUp ?? ""] ?? UPRIGHT[currentModel()?.up ?? "y"];
  const distance = Math.hypot(...mix([eye, target], [1, -1]));
  const back = mix([eye, target], [1 / distance, -1 / distance]);
  const yaw = Math.atan2(dot(back, east), dot(back, front));
  const level = mix([east, front], [Math.cos(yaw), -Math.sin(yaw)]);
  const right = mix(
    [level, cross(back, level)],
    [Math.cos(roll * DEGREE), Math.sin(roll * DEGREE)],
  );
  const slope = Math.tan((fov * DEGREE) / 2) / zoom;
  const turned = isSequence() ? (360 * Number(setting("turns")) * frame) / frameCount() : 0;
  return {
    mesh: state.get("mesh") ?? "",
    fields,
    eye,
    axes: [right, cross(back, right), back],
    halfHeight: (depth) =>
      slope * (fields["camera.projection"] === "orthographic" ? distance : depth),
    angles: {
      "camera.yaw": wrapDegrees(yaw / DEGREE - turned),
      "camera.pitch": Math.asin(Math.max(-1, Math.min(dot(back, sky), 1))) / DEGREE,
    },
  };
}

/** @param {number} angle */
export function wrapDegrees(angle) {
  return angle - 360 * Math.round(angle / 360);
}

/** @param {View} view */
export function setShownView(view) {
  shown = view;
}

/** Null until the current model has been drawn. */
export function shownView() {
  return shown?.mesh === state.get("mesh") ? shown : null;
}

/**
 * The yaw or pitch of the picture, which the daemon chooses unless it is given.
 * @param {string} name
 */
export function shownAngle(name) {
  const angle = shownView()?.angles[name];
  return angle === undefined ? undefined : String(Number(angle.toFixed(1)));
}

/**
 * @param {View} view
 * @param {Vector} point
 * @returns {{x: number, y: number, depth: number}}
 */
export function project({ eye, axes, halfHeight }, point) {
  const [x, y, z] = axes.map((axis) => dot(axis, mix([point, eye], [1, -1])));
  return { x: x / halfHeight(-z), y: y / halfHeight(-z), depth: -z };
}

/**
 * @param {View} view
 * @param {{x: number, y: number, depth: number}} spot
 */
export function unproject({ eye, axes, halfHeight }, { x, y, depth }) {
  return mix([eye, ...axes], [1, x * halfHeight(depth), y * halfHeight(depth), -depth]);
}
