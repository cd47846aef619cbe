/**
 * Reads a ZIP archive's directory and entries, as PKWARE's APPNOTE.TXT lays them out.
 *
 * @typedef {{path: string, read: () => Promise<ArrayBuffer>}} Entry
 */

const END_SIGNATURE = 0x06054b50;
const END_SIZE = 22;
const DEFLATED = 8;

/**
 * @param {Blob} blob
 * @param {number} start
 * @param {number} size
 */
async function viewOf(blob, start, size) {
  return new DataView(await blob.slice(start, start + size).arrayBuffer());
}

/**
 * @param {Blob} zip
 * @param {DataView} record The entry's, in the central directory.
 */
async function readEntry(zip, record) {
  const offset = record.getUint32(42, true);
  const header = await viewOf(zip, offset, 30);
  const start = offset + 30 + header.getUint16(26, true) + header.getUint16(28, true);
  const data = zip.slice(start, start + record.getUint32(20, true));
  if (record.getUint16(10, true) !== DEFLATED) return data.arrayBuffer();
  // TypeScript 4.8 has no declaration of this class.
  const inflater = new (Reflect.get(window, "DecompressionStream"))("deflate-raw");
  return new Response(new Response(data).body?.pipeThrough(inflater)).arrayBuffer();
}

/**
 * Throws if the archive is damaged, or so large that it needs ZIP64.
 * @param {Blob} zip
 * @returns {Promise<Entry[]>}
 */
export async function listZip(zip) {
  const tail = await viewOf(zip, Math.max(zip.size - END_SIZE - 0xffff, 0), zip.size);
  let end = tail.byteLength - END_SIZE;
  while (tail.getUint32(end, true) !== END_SIGNATURE) end--;
  const { buffer } = await viewOf(
    zip,
    tail.getUint32(end + 16, true),
    tail.getUint32(end + 12, true),
  );
  const entries = [];
  for (let at = 0; entries.length < tail.getUint16(end + 10, true);) {
    const record = new DataView(buffer, at, 46);
    const [name, extra, comment] = [28, 30, 32].map((field) => record.getUint16(field, true));
    const path = new TextDecoder().decode(new Uint8Array(buffer, at + 46, name));
    entries.push({ path, read: () => readEntry(zip, record) });
    at += 46 + name + extra + comment;
  }
  return entries;
}
