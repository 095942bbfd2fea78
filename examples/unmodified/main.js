// node main.js SCENE: an ordinary program, which knows nothing of uvsched. The
// current directory must hold the FIFO below.
'use strict';
const crypto = require('node:crypto');
const { openSync, closeSync } = require('node:fs');
const { open, stat } = require('node:fs/promises');
const { resolve } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');

const FIFO = resolve('nobody-writes-here');
const SCENE_MS = 2000;
const STAT_EVERY_MS = 10;

// The median time of a stat, or "stuck" if most had not returned by the end.
async function timeStats() {
  const end = performance.now() + SCENE_MS;
  const times = [];
  while (performance.now() < end) {
    // A slow stat must not delay the next one, or it would hide the others.
    const index = times.push(Infinity) - 1;
    const start = performance.now();
    stat(__filename).then(() => (times[index] = performance.now() - start));
    await sleep(STAT_EVERY_MS);
  }
  const median = [...times].sort((a, b) => a - b)[times.length >> 1];
  return median === Infinity ? 'stuck' : `${median.toFixed(2)} ms`;
}

// An open of a FIFO blocks until it has a writer, as one on a dead NFS mount
// blocks until the server is back.
async function withBlockedOpens(count, action) {
  const opens = Array.from({ length: count }, () => open(FIFO, 'r'));
  const result = await action();
  const writer = openSync(FIFO, 'w');
  for (const file of await Promise.all(opens)) await file.close();
  closeSync(writer);
  return result;
}

const scenes = {
  async hashing() {
    const pbkdf2 = promisify(crypto.pbkdf2);
    let done = false;
    const logins = Array.from({ length: 16 }, async () => {
      while (!done) await pbkdf2('password', 'salt', 10_000, 64, 'sha512');
    });
    console.log(await timeStats());
    done = true;
    await Promise.all(logins);
  },

  async blocked() {
    console.log(await withBlockedOpens(8, timeStats));
  },

  async rate() {
    const end = performance.now() + SCENE_MS;
    let count = 0;
    for (; performance.now() < end; count++) await stat(__filename);
    console.log(`${Math.round((count * 1000) / SCENE_MS)}`);
  },

  async stuck() {
    await withBlockedOpens(1, () => sleep(900));
  },
};

scenes[process.argv[2]]();
