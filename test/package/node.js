// The example addon, whose path is in PRIMES_ADDON. Each case is a process.
'use strict';
const assert = require('node:assert');
const { spawnSync } = require('node:child_process');
const { test } = require('node:test');

const prelude = `
  const assert = require('assert'), fs = require('fs');
  const { Worker, parentPort } = require('worker_threads');
  const load = () => require(process.env.PRIMES_ADDON);
  const flood = () => {
    for (let i = 0; i < 16; i++) load().onUvsched(2 ** 32 - 1, () => fs.writeSync(1, 'called'));
  };`;

function node(...args) {
  return spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 30_000 });
}

// Runs `main`, which may start workers that run `inWorker` with worker().
function expectOutput(expected, main, inWorker) {
  const source = JSON.stringify(`${prelude}(${inWorker})()`);
  const { status, stdout, stderr } = node(
    '-e', `${prelude} const worker = () => new Worker(${source}, { eval: true }); (${main})()`);
  assert.deepStrictEqual({ status, stdout, stderr }, { status: 0, stdout: expected, stderr: '' });
}

for (const [place, run] of Object.entries({
  'the main thread': (expected, body) => expectOutput(expected, body),
  'a worker': (expected, body) => expectOutput(expected, () => worker(), body),
})) {
  test(`${place} waits for each answer, then ends`, () => run('null 1229\nnull 25\n', () => {
    load().onUvsched(10000, (error, count) => {
      console.log(`${error} ${count}`);
      load().onPool(100, (error, count) => console.log(`${error} ${count}`));
    });
  }));

  test(`${place} can stat, and exit, with work in flight`, () => run('', () => {
    flood();
    fs.stat('.', () => process.exit(0));
  }));

  test(`${place} can exit from a callback`, () => run('', () => {
    load().onUvsched(10, () => process.exit(0));
    flood();
  }));

  test(`${place} sees what a callback throws`, () => run('oops\n', () => {
    process.on('uncaughtException', (error) => console.log(error.message));
    load().onUvsched(10, () => { throw new Error('oops'); });
  }));
}

test('terminated workers leave no thread or descriptor', () => expectOutput('', async () => {
  const cycle = async () => {
    const workers = [worker(), worker()];
    await Promise.all(workers.map((each) => require('events').once(each, 'message')));
    await Promise.all(workers.map((each) => each.terminate()));
  };
  const descriptors = () => fs.readdirSync('/proc/self/fd').length;
  await cycle();
  const before = descriptors();
  for (let i = 0; i < 5; i++) await cycle();
  // Each of the scheduler's threads has a loop, and so descriptors.
  assert.strictEqual(descriptors(), before);
}, () => {
  flood();
  parentPort.postMessage('busy');
}));

test('bad arguments throw', () => expectOutput('', () => {
  for (const call of [load().onPool, load().onUvsched]) {
    for (const limit of [-1, 0.5, 2 ** 32, NaN, '7', undefined])
      assert.throws(() => call(limit, assert.fail), TypeError);
    assert.throws(() => call(7), TypeError);
  }
}));

test('a full queue throws', () => expectOutput('', () => {
  fs.closeSync(2); // where it is also reported
  assert.throws(() => { for (;;) flood(); }, { code: 'EAGAIN' });
  process.exit(0);
}));

test('the example prints its table', () => {
  const { status, stdout } = node(`${__dirname}/../../examples/node/main.js`, process.env.PRIMES_ADDON, '0.05');
  assert.strictEqual(status, 0);
  assert.strictEqual(stdout.match(/^(main|worker) +on\w+( +[\d.]+){3}$/gm).length, 4);
});
