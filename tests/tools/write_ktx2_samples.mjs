// Rewrites tests/support/ktx2_samples with Basis Universal's own encoder, and lists in checksums.txt
// what its transcoder makes of each mip level. Run it in a folder where `npm install ktx2-encoder three`
// has been run.
import fs from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { crc32 } from "node:zlib";

const SAMPLES = new URL("../support/ktx2_samples/", import.meta.url);
const TRANSCODER = "node_modules/three/examples/jsm/libs/basis/basis_transcoder";
const RGBA32 = 13;

const { encodeToKTX2 } = await import(pathToFileURL("node_modules/ktx2-encoder/dist/node/index.js").href);
const start = new Function("require", "__dirname", `${fs.readFileSync(`${TRANSCODER}.js`)}; return BASIS`);
const basis = await start(createRequire(import.meta.url), ".")({ wasmBinary: fs.readFileSync(`${TRANSCODER}.wasm`) });
basis.initializeBasis();

let seed = 1;
const randomByte = () => (seed = (seed * 48271) % 2147483647) & 255;

function encode(width, height, paint, options) {
  const data = new Uint8Array(4 * width * height);
  for (let i = 0; i < width * height; i++) data.set(paint(i % width, Math.floor(i / width)), 4 * i);
  return encodeToKTX2(data, { isUASTC: false, imageDecoder: async () => ({ width, height, data }), ...options });
}

// A gradient, noise and stripes above a plain area, which gives long runs.
function varied(x, y) {
  if (y > 40) return [40, 90, 200, 255];
  if (x < 50) return [5 * x, 6 * y, 255 - 5 * x, 5 * x];
  if (x < 90) return [randomByte(), randomByte(), randomByte(), randomByte()];
  return (x + y) % 7 < 3 ? [250, 240, 10, 0] : [10, 10, 60, 255];
}

// QUARTERS in support/textured.py.
const QUARTERS = [[220, 30, 30], [30, 200, 30], [30, 30, 210], [128, 128, 128]];
const quarters = (x, y) => [...QUARTERS[2 * (y >> 5) + (x >> 5)], 255];

// An encoder seldom picks some modes, so these blocks are random bits with each mode's code and each of
// its partitions. A row is the code, its length, and the partition field's place, length and count.
const MODES = [
  [0x01, 4], [0x35, 6], [0x1d, 5, 20, 5, 30], [0x03, 5, 20, 4, 11], [0x13, 5, 20, 5, 30], [0x0b, 5], [0x1b, 5],
  [0x07, 5, 20, 5, 19], [0x17, 5], [0x0f, 5, 28, 5, 30], [0x02, 3], [0x00, 2], [0x06, 3], [0x1f, 5], [0x0d, 5],
  [0x05, 7], [0x15, 6, 29, 5, 30], [0x25, 6], [0x09, 4],
];

async function everyMode(side) {
  const file = await encode(side, side, () => [0, 0, 0, 0],
    { isUASTC: true, needSupercompression: false, generateMipmap: false });
  const blocks = file.subarray(file.length - side * side);
  blocks.forEach((_, i) => (blocks[i] = randomByte()));
  for (let i = 0; i < blocks.length / 16; i++) {
    const [code, length, at = 0, bits = 0, count = 1] = MODES[i % MODES.length];
    const put = (value, first, size) => {
      for (let bit = first; bit < first + size; bit++, value >>= 1)
        blocks[16 * i + (bit >> 3)] = (blocks[16 * i + (bit >> 3)] & ~(1 << bit % 8)) | ((value & 1) << bit % 8);
    };
    put(code, 0, length);
    put(Math.floor(i / MODES.length) % count, at, bits);
  }
  return file;
}

const samples = {
  "etc1s-quarters": await encode(64, 64, quarters),
  "etc1s-alpha": await encode(131, 90, varied),
  "etc1s-grey": await encode(64, 24, (x, y) => [...Array(3).fill(3 * x + 2 * y), 255]),
  "uastc-zstd": await encode(101, 46, varied, { isUASTC: true }),
  "uastc-modes": await everyMode(96),
};

let checksums = "";
for (const [name, bytes] of Object.entries(samples)) {
  fs.writeFileSync(new URL(`${name}.ktx2`, SAMPLES), bytes);
  const file = new basis.KTX2File(bytes);
  file.startTranscoding();
  for (let level = 0; level < file.getLevels(); level++) {
    const { origWidth, origHeight } = file.getImageLevelInfo(level, 0, 0);
    const texels = new Uint8Array(4 * origWidth * origHeight);
    if (!file.transcodeImage(texels, level, 0, 0, RGBA32, 0, -1, -1)) throw new Error(`cannot transcode ${name}`);
    checksums += `${name}.ktx2 ${origWidth} ${origHeight} ${crc32(texels)}\n`;
  }
}
fs.writeFileSync(new URL("checksums.txt", SAMPLES), checksums);
