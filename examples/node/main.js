// node main.js ADDON [SECONDS]: the latency of fs.stat while the addon is busy.
'use strict';
const { once } = require('node:events');
const { stat } = require('node:fs/promises');
const { resolve } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { Worker, isMainThread, parentPort } = require('node:worker_threads');

const addon = require(resolve(process.argv[2]));
const SECONDS = Number(process.argv[3] ?? 2);
const IN_FLIGHT = 16;
const LIMIT = 200_000;
const STAT_EVERY_MS = 5;

async function timeStat() {
  const start = performance.now();
  await stat(__filename);
  return performance.now() - start;
}

async function measure(thread, way) {
  const count = promisify(addon[way]);
  const start = performance.now();
  const running = () => performance.now() < start + SECONDS * 1000;
  let jobs = 0;
  const load = Array.from({ length: IN_FLIGHT }, async () => {
    for (; running(); jobs++) await count(LIMIT);
  });

  // A slow stat must not delay the next one, or it would hide the others.
  const stats = [];
  do stats.push(timeStat());
  while (await sleep(STAT_EVERY_MS).then(running));

  await Promise.all(load);
  const rate = jobs / ((performance.now() - start) / 1000);
  const ms = (await Promise.all(stats)).sort((a, b) => a - b);
  const quantile = (q) => ms[Math.floor(q * ms.length)].toFixed(2);
  return [thread, way, quantile(0.5), quantile(0.99), rate.toFixed(1)];
}

async function compare(thread) {
  return [await measure(thread, 'onPool'), await measure(thread, 'onUvsched')];
}

function print(row) {
  console.log(row.map((cell, i) => (i < 2 ? cell.padEnd(10) : cell.padStart(12))).join(''));
}

// Hours of work, which neither ending below waits for.
function leaveWorkInFlight() {
  for (let i = 0; i < IN_FLIGHT; i++) addon.onUvsched(2 ** 32 - 1, () => {});
}

async function main() {
  print(['thread', 'work', 'stat_p50_ms', 'stat_p99_ms', 'jobs/s']);
  (await compare('main')).forEach(print);

  const worker = new Worker(__filename, { argv: process.argv.slice(2) });
  const [rows] = await once(worker, 'message');
  rows.forEach(print);

  console.error('Ending the worker, then the process, each with work in flight');
  await worker.terminate();
  leaveWorkInFlight();
  process.exit(0);
}

async function workerMain() {
  const rows = await compare('worker');
  leaveWorkInFlight();
  parentPort.postMessage(rows);
}

isMainThread ? main() : workerMain();
