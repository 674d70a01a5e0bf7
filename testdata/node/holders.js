// One variable for each way in which JavaScript holds objects. Each retains what V8 counted for it.
// run: exec "${NODE:-node}" --expose-gc --no-concurrent-recompilation "$SRC" "$TRUTH"
'use strict';
const { EventEmitter } = require('events');
const fs = require('fs');
const readline = require('readline');
const v8 = require('v8');

const claims = [];
const claim = (...fields) => claims.push(fields.join('\t') + '\n');

function live() { // exact only while no compiler thread is at work: what it has set aside counts as used
  gc();
  gc();
  return v8.getHeapStatistics().used_heap_size;
}

function measure(root, count, add, outside = 0) {
  const before = live();
  for (let n = 0; n < count; n++) add(n);
  claim('retained', root, live() - before + outside, 10);
}

const text = (n) => Buffer.alloc(2000, `${n};`).toString('latin1');

class Page {
  #body;
  constructor(n) { this.#body = text(n); }
}
class Article extends Page {}

const pages = new Map(), seen = new Set(), rows = [], byName = {}, sparse = [], pending = [];
const notes = new WeakMap(), bus = new EventEmitter();
measure('holders\\.js: pages', 2000, (n) => pages.set(`/page/${n}`, new Page(n)));
measure('holders\\.js: seen', 2100, (n) => seen.add(new Article(n)));
measure('holders\\.js: rows', 2200, (n) => rows.push({ id: n, title: text(n) }));
measure('holders\\.js: byName', 2300, (n) => { byName[`name ${n}`] = text(n); });
measure('holders\\.js: sparse', 2400, (n) => { sparse[n * 10000] = text(n); });
measure('holders\\.js: notes', 2200, (n) => notes.set(rows[n], text(n)));
globalThis.history = [];
measure('globalThis\\.history', 2500, (n) => globalThis.history.push(text(n)));

bus.setMaxListeners(0);
measure('holders\\.js: bus', 500, () => {
  const upload = Buffer.alloc(20000, 1);
  bus.on('flush', function onFlush() { return upload.length; });
}, 500 * 20000);

async function serve(n) {
  const request = text(n);
  await new Promise((resolve) => pending.push(resolve));
  return request;
}
measure('holders\\.js: pending', 2600, serve);

claim('count', 'v8', 'Page', 2000, 0.1); // V8 may leave a dead copy of one that it has moved
claim('count', 'v8', 'Article', 2100, 0.1);
claim('count', 'v8', 'Object \\{id, title\\}', 2200, 0.1); // and the template of the literal
claim('count', 'v8', 'function onFlush \\(holders\\.js:46\\)', 500, 0);
claim('count', 'v8', 'suspended serve \\(holders\\.js:49\\)', 2600, 0);

class Needle {}
class Litter {}
class Settings {
  constructor() {
    Object.assign(this, { name: 'Zoë ☃', ratio: 0.25, count: -7, flag: true });
    for (const key of 'abcdefghijklmnop') this[key] = null;
    this.first = new Map([['secret', [0, new Needle()]]]);
  }
}
const record = new Settings();
let litter = Array.from({ length: 1000 }, () => new Litter());

/** The number of objects of each constructor in V8's own heap snapshot. */
function census() {
  const { snapshot: { meta }, nodes, strings } = JSON.parse(fs.readFileSync(v8.writeHeapSnapshot(), 'utf8'));
  const object = meta.node_types[0].indexOf('object'), counts = {};
  for (let at = 0; at < nodes.length; at += meta.node_fields.length)
    if (nodes[at] === object) counts[strings[nodes[at + 1]]] = (counts[strings[nodes[at + 1]]] ?? 0) + 1;
  return counts;
}

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  if (line === 'drop') litter = null;
  console.log(line === 'census' ? JSON.stringify(census()) : record.count);
});
claim('live', 'v8', live(), 2);
fs.writeFileSync(process.argv[2], claims.join(''));
console.log('ready');
