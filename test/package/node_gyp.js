// The C++ addon that node-gyp built, whose path is in PRIMES_ADDON.
'use strict';
const assert = require('node:assert');
const { once } = require('node:events');
const { test } = require('node:test');
const { Worker } = require('node:worker_threads');
const { countPrimes } = require(process.env.PRIMES_ADDON);

const worker = (body) => new Worker(`
  const { countPrimes } = require(process.env.PRIMES_ADDON);
  const { parentPort } = require('worker_threads');
  ${body}`, { eval: true });

test('each promise gets its count', async () => {
  assert.deepStrictEqual(await Promise.all([0, 100, 100000].map((n) => countPrimes(n))), [0, 25, 9592]);
});

test('a bad argument throws', () => {
  for (const limit of [-1, 0.5, 2 ** 32, '7', undefined])
    assert.throws(() => countPrimes(limit), TypeError);
});

test('a worker waits for its answer', async () => {
  const counting = worker('countPrimes(10000).then((count) => parentPort.postMessage(count))');
  assert.deepStrictEqual(await once(counting, 'message'), [1229]);
});

test('a worker can be ended in the middle of a count', async () => {
  const counting = worker('countPrimes(2 ** 32 - 1); parentPort.postMessage(0)');
  await once(counting, 'message');
  assert.strictEqual(await counting.terminate(), 1);
});
