// The service reloads its tariffs by deleting the file from require.cache and requiring it again. Every old Module
// stays in module.children of the main module, with its exports. The bounded map of sessions is the decoy.
// needs: nodejs
// build: cp "$SRC" "$OUT.js"
// run: exec node --expose-gc "$OUT.js" "$TRUTH"
'use strict';
const fs = require('fs');
const http = require('http');
const path = require('path');

const CAUSE = String.raw`\bchildren\b|tariffs\.json`;
const TARIFFS = path.resolve('tariffs.json');
const sessions = new Map();
const agent = new http.Agent({ keepAlive: true, maxSockets: 4 });
let current;

function reload() {
  delete require.cache[TARIFFS];
  current = require(TARIFFS);
}

function touchSession(token) {
  const session = sessions.get(token) ?? { token, started: Date.now(), quotes: 0 };
  sessions.delete(token);
  sessions.set(token, session);
  if (sessions.size > 20000) sessions.delete(sessions.keys().next().value);
  return session;
}

const server = http.createServer((request, response) => {
  const [, action, zone] = request.url.split('/');
  if (action === 'reload') reload();
  else touchSession(request.headers.cookie).quotes++;
  response.end(JSON.stringify(current.zones[zone ?? 0]));
});

function get(url, cookie = '') {
  return new Promise((resolve, reject) => {
    const options = { socketPath: 'quotes.sock', path: url, agent, headers: { cookie } };
    http.get(options, (response) => response.resume().on('end', resolve)).on('error', reject);
  });
}

function publish(version) {
  const zones = Array.from({ length: 2500 }, (_, n) => ({
    label: `Delivery zone ${n}, revision ${version}`,
    base: 3.25 + (n % 40) / 7,
    steps: [1, 2, 5, 10, 20].map((kilos) => kilos * 90 + n + version),
  }));
  fs.writeFileSync(TARIFFS, JSON.stringify({ version, zones }));
}

function heapUsed() {
  gc();
  gc();
  return process.memoryUsage().heapUsed;
}

async function main() {
  for (let n = 0; n < 20000; n++) touchSession(`sid=restored-${n}`);
  publish(0);
  await new Promise((resolve) => server.listen('quotes.sock', resolve));
  await get('/reload');
  const before = heapUsed();
  for (let version = 1; version <= 110; version++) {
    publish(version);
    await get('/reload');
    await Promise.all(Array.from({ length: 60 }, (_, n) => get(`/quote/${n * 41}`, `sid=${version}-${n}`)));
  }
  fs.writeFileSync(process.argv[2], `cause\t${CAUSE}\t${heapUsed() - before}\t30\n`);
  console.log('ready');
  process.stdin.on('end', () => process.exit(0)).resume();
}

main();
