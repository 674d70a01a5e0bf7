// Every job is raced against the promise shutdownRequested, which never settles. Its reactions keep each finished
// race, and with it the job's ExportResult. The table of translations is the decoy.
//
// needs: nodejs
// build: cp "$SRC" "$OUT.js"
// run: exec node --expose-gc "$OUT.js" "$TRUTH"
'use strict';
const fs = require('fs');

const CAUSE = 'shutdownRequested|ExportResult|PromiseReaction|[Pp]romise.*reactions';

class ExportResult {
  constructor(job) {
    this.job = job;
    this.totals = Array.from({ length: 200 + (job % 200) }, (_, column) => job + column / 8);
  }
}

class Worker {
  constructor() {
    this.translations = new Map();
    for (let n = 0; n < 50000; n++) this.translations.set(`label.${n}`, { text: `Spalte ${n}`, plural: n % 2 });
    this.shutdownRequested = new Promise((resolve) => { this.stop = resolve; });
    this.finished = 0;
  }

  async run(job) {
    const outcome = await Promise.race([Promise.resolve(new ExportResult(job)), this.shutdownRequested]);
    if (outcome) this.finished++;
  }
}

function heapUsed() {
  gc();
  gc();
  return process.memoryUsage().heapUsed;
}

async function main() {
  const worker = new Worker();
  const before = heapUsed();
  for (let job = 0; job < 22000; job++) await worker.run(job);
  fs.writeFileSync(process.argv[2], `cause\t${CAUSE}\t${heapUsed() - before}\t25\n`);
  console.log('ready');
  process.stdin.on('end', () => worker.stop()).resume();
}

main();
