// An ES module that runs in three threads, each with an exported cache. One worker never stops allocating.
// run: exec "${NODE:-node}" "$SRC" "$TRUTH"
import { once } from 'node:events';
import fs from 'node:fs';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';

class Thumbnail {
  constructor() { this.pixels = new Uint8Array(10000).fill(1); }
}
class InHand {}

export const thumbnails = Array.from({ length: 400 }, () => new Thumbnail());

function spin() {
  const batch = Array.from({ length: 700 }, () => new InHand());
  parentPort.postMessage('started');
  for (let n = 0; ; n++) batch[n % batch.length].scratch = n % 100000 ? n : [n];
}

if (isMainThread) {
  await Promise.all(['idle', 'busy'].map((mode) => once(new Worker(new URL(import.meta.url), { workerData: mode }), 'message')));
  fs.writeFileSync(process.argv[2], `retained\tworkers\\.mjs: thumbnails\t${3 * 400 * 10000}\t5\n`);
  console.log('ready');
  process.stdin.on('end', () => process.exit()).resume();
} else if (workerData === 'busy') {
  spin();
} else {
  parentPort.on('message', () => {}).postMessage('started');
}
