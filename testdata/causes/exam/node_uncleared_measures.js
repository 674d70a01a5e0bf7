// A page renderer times each request with performance.measure() and attaches the steps as its detail. It clears its
// marks but not its measures, so Node's performance timeline keeps every entry. The articles, the redirects and the
// bounded page cache are healthy. The expectation is model-labelled.
//
// needs: nodejs
// build: cp "$SRC" "$OUT.js"
// run: exec node --expose-gc "$OUT.js" "$TRUTH"
'use strict';
const fs = require('fs');
const { performance } = require('perf_hooks');

const CAUSE = 'PerformanceMeasure|measureEntryBuffer';
const PARTIALS = ['header', 'menu', 'article', 'comments', 'related', 'footer'];

class Site {
  constructor() {
    this.articles = Array.from({ length: 20000 }, (_, id) => ({ id, title: `Story ${id}`, tags: [id % 9, id % 70] }));
    this.redirects = new Map(this.articles.map(({ id }) => [`/old/${id}.html`, `/news/${id}`]));
    this.pageCache = new Map();
  }

  render(request) {
    performance.mark('render:start');
    const article = this.articles[(request * 7) % this.articles.length];
    const url = `/news/${article.id}?visit=${request}`;
    const parts = PARTIALS.map((partial) => `<div class="${partial}">${article.title.repeat(20)}</div>`);
    this.pageCache.set(url, parts.join(''));
    if (this.pageCache.size > 2000) this.pageCache.delete(this.pageCache.keys().next().value);
    const steps = parts.map((html, n) => ({ template: `views/partials/${PARTIALS[n]}.html`, bytes: html.length }));
    performance.measure('render', { start: 'render:start', detail: { url, steps } });
    performance.clearMarks('render:start');
  }
}

function heapUsed() {
  gc();
  gc();
  return process.memoryUsage().heapUsed;
}

const site = new Site();
for (let request = 0; request < 2000; request++) site.render(request);
const before = heapUsed();
for (let request = 2000; request < 60000; request++) site.render(request);
fs.writeFileSync(process.argv[2], `cause\t${CAUSE}\t${heapUsed() - before}\t30\n`);
console.log('ready');
process.stdin.on('end', () => site.pageCache.clear()).resume();
