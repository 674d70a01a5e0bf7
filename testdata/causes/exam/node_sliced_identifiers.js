// An importer keeps only the order number from each large message, but V8 makes that substring a slice of its
// parent, so the short strings in importer.orderNumbers keep every whole message alive.
// needs: nodejs
// build: cp "$SRC" "$OUT.js"
// run: exec node --expose-gc --max-semi-space-size=1 "$OUT.js" "$TRUTH"
'use strict';
const fs = require('fs');

class Importer {
  constructor() {
    this.products = new Map();
    this.orderNumbers = [];
  }

  accept(bytes) {
    const message = bytes.toString('latin1');
    const start = message.indexOf('<number>') + '<number>'.length;
    this.orderNumbers.push(message.slice(start, message.indexOf('</number>')));
  }
}

function inUse() {
  gc();
  gc();
  return process.memoryUsage().heapUsed;
}

const importer = new Importer();
for (let n = 0; n < 40000; n++) importer.products.set(n, { price: n / 4, sizes: [n, n + 1], stocked: true });
const inbox = Buffer.alloc(65536);
const before = inUse();
for (let n = 0; n < 3000; n++) {
  const lines = '<line><article>4711</article><count>2</count></line>'.repeat(150 + n % 280);
  const length = inbox.write(`<purchase-order><number>PO-${String(n).padStart(18, '0')}</number>${lines}`);
  importer.accept(inbox.subarray(0, length));
}
fs.writeFileSync(process.argv[2], `cause\torderNumbers|<purchase-order>|(?i:sliced.?string)\t${inUse() - before}\t30\n`);
console.log('ready');
process.stdin.on('data', (bytes) => importer.accept(bytes));
