// Keeps as many records as its argument says, prints `ready`, and ends when its stdin closes.
'use strict';
globalThis.records = new Map();
for (let i = 0; i < Number(process.argv[2]); i++)
  globalThis.records.set(i, { name: `record ${i}`, tags: [i, i + 1] });
console.log('ready');
require('fs').readFileSync(0);
