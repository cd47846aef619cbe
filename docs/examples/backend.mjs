// Takes a model, stores it in facetd, and answers with a signed URL for an <img>. Node 18 or later.
// docs/thumbnails.md says how to run it. Your own login belongs in front of it.
import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const FACETD = process.env.FACETD_URL ?? "http://127.0.0.1:8080";
const PUBLIC = process.env.FACETD_PUBLIC_URL ?? FACETD; // Where browsers reach facetd.
const { FACETD_TOKEN: TOKEN, FACETD_SIGNING_KEY: KEY } = process.env;
const MAX_BYTES = 64 << 20;
if (!TOKEN || !KEY) throw new Error("set FACETD_TOKEN and FACETD_SIGNING_KEY");

function thumbnailUrl(mesh) {
  const fields = { mesh: mesh.name, version: mesh.hash, width: 256, format: "webp" };
  const target = `/v1/render?${new URLSearchParams(fields)}`;
  return `${PUBLIC}${target}&sig=${createHmac("sha256", KEY).update(target).digest("hex")}`;
}

async function upload(request) {
  if (!(Number(request.headers["content-length"]) <= MAX_BYTES))
    return [413, { error: `send a Content-Length of at most ${MAX_BYTES}` }];
  const reply = await fetch(`${FACETD}/v1/meshes`, {
    method: "POST",
    headers: { Authorization: `Bearer ${TOKEN}` },
    body: await buffer(request),
    signal: AbortSignal.timeout(60_000),
  });
  const body = await reply.json();
  // These are about the file, and worded for its owner. The rest are ours to fix.
  if ([413, 422].includes(reply.status)) return [reply.status, { error: body.detail }];
  if (!reply.ok) throw new Error(body.detail);
  return [201, { name: body.name, url: thumbnailUrl(body), warnings: body.warnings }];
}

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405, { Allow: "POST" }).end();
  const [status, answer] = await upload(request).catch((error) => {
    console.log(`facetd: ${error.message}`);
    return [502, { error: "the model could not be stored; try again later" }];
  });
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(answer));
});
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () =>
  console.log(`POST a model to http://127.0.0.1:${server.address().port}`),
);
