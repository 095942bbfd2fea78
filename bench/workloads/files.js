// node files.js IN_FLIGHT: one sample of node_files, in the harness's format.
'use strict';
const { stat } = require('node:fs/promises');

const WARM_UP_MS = 200;
const SAMPLE_MS = 300;

// Nanoseconds of wall time and of the process's CPU time, for each call.
async function round(ms) {
  const cpuBefore = process.cpuUsage();
  const start = performance.now();
  let calls = 0;
  await Promise.all(Array.from({ length: Number(process.argv[2]) }, async () => {
    for (; performance.now() < start + ms; calls++) await stat('/');
  }));
  const wall = performance.now() - start;
  const { user, system } = process.cpuUsage(cpuBefore);
  return [(wall * 1e6) / calls, ((user + system) * 1e3) / calls];
}

round(WARM_UP_MS)
  .then(() => round(SAMPLE_MS))
  .then(([wall, cpu]) => console.log(`figure ${wall} cpu ${cpu} p99 0 least 0`));
