// Piles that Node.js itself holds for the program: in timers, listeners and the reactions of promises.
// run: exec "${NODE:-node}" --expose-gc "$SRC" "$TRUTH"
'use strict';
const { EventEmitter } = require('events');

const PILE = 8e6;
const text = (size) => Buffer.alloc(size, 'x').toString('latin1');

class Outcome {
  constructor(size) { this.report = text(size); }
  flush() {}
}
class Service {
  constructor() { this.stopped = new Promise((resolve) => { this.stop = resolve; }); }
}
const service = new Service(), never = new Promise(() => {}), bus = new EventEmitter().setMaxListeners(0);

function expire() {}
async function handle(size) {
  const body = text(size);
  await never;
  return body;
}
function subscribe(size) {
  const upload = Buffer.alloc(size, 1);
  bus.on('tick', function onTick() { upload.fill(0); });
}
// Piles of one count would be taken for parts of one cause.
function pile(count, add) {
  for (let n = 0; n < count; n++) add(PILE / count, n);
}
pile(100, (size, n) => setTimeout(expire, 1e8 + n, text(size)));
pile(200, (size) => service.stopped.then(Outcome.prototype.flush.bind(new Outcome(size))));
pile(400, handle);
pile(500, subscribe);

const causes = ['100 \\w+ that refer to function expire', 'service\\.stopped\\(reactions\\) keeps 200 Outcome',
  'never\\(reactions\\) keeps 400 suspended handle', 'bus\\._events\\.tick keeps 500 function onTick'];
require('fs').writeFileSync(process.argv[2], causes.map((words) => `cause\t${words}\t${PILE}\t10\n`).join(''));
setImmediate(() => {
  gc();
  console.log('ready');
  process.stdin.on('end', () => process.exit(service.stop())).resume();
});
