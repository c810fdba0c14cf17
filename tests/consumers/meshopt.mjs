// node meshopt.mjs IN.glb OUT.bin ...: what meshoptimizer's own decoder makes of each file's compressed views.
import fs from "node:fs";
import { createRequire } from "node:module";

const { MeshoptDecoder } = await import(createRequire(import.meta.url).resolve("meshoptimizer"));
await MeshoptDecoder.ready;
for (let at = 2; at < process.argv.length; at += 2) {
  const file = fs.readFileSync(process.argv[at]);
  const end = 20 + file.readUInt32LE(12);
  const document = JSON.parse(file.subarray(20, end));
  const decoded = new Uint8Array(document.buffers[1].byteLength);
  for (const view of document.bufferViews) {
    const stored = view.extensions?.EXT_meshopt_compression;
    if (!stored) continue;
    const source = file.subarray(end + 8 + (stored.byteOffset ?? 0)).subarray(0, stored.byteLength);
    const target = decoded.subarray(view.byteOffset ?? 0).subarray(0, view.byteLength);
    MeshoptDecoder.decodeGltfBuffer(target, stored.count, stored.byteStride, source, stored.mode, stored.filter);
  }
  fs.writeFileSync(process.argv[at + 1], decoded);
}
