// Uses each kind of request, on the main thread and in workers, and prints what
// it gets. With the argument "blocked", it needs more threads than libuv has.
'use strict';
const crypto = require('node:crypto');
const dns = require('node:dns/promises');
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { pipeline } = require('node:stream/promises');
const { promisify } = require('node:util');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');
const zlib = require('node:zlib');

const fsp = fs.promises;
const digest = (bytes) => crypto.createHash('sha256').update(bytes).digest('hex');
const failure = (promise) => promise.then(() => 'no error', (error) => error.message);

async function files(dir) {
  await fsp.mkdir(`${dir}/deep/er`, { recursive: true });
  await fsp.writeFile(`${dir}/a`, Buffer.alloc(1 << 20, 'libuv'));
  await fsp.copyFile(`${dir}/a`, `${dir}/b`);
  await fsp.symlink('b', `${dir}/link`);
  await fsp.utimes(`${dir}/b`, 1000, 2000);
  const file = await fsp.open(`${dir}/a`, 'r+');
  await file.writev([...'gathered'].map((letter) => Buffer.from(letter)), 3);
  await file.truncate(100_000);
  await file.close();
  await pipeline(fs.createReadStream(`${dir}/a`), zlib.createGzip(), fs.createWriteStream(`${dir}/z`));

  const listed = [];
  for await (const entry of await fsp.opendir(dir)) listed.push(entry.name);
  const results = [
    listed.sort(),
    await fsp.readdir(dir),
    await fsp.readlink(`${dir}/link`),
    (await fsp.stat(`${dir}/link`)).mtimeMs,
    digest(await promisify(zlib.gunzip)(await fsp.readFile(`${dir}/z`))),
    fs.existsSync(await fsp.mkdtemp(`${dir}/tmp-`)),
    await failure(fsp.rename(`${dir}/none`, `${dir}/other`)),
    await failure(fsp.rmdir(dir)),
  ];
  await fsp.rm(dir, { recursive: true });
  return results;
}

async function everything(name) {
  return JSON.stringify(await Promise.all([
    files(name),
    dns.lookup('localhost', { family: 4 }),
    promisify(crypto.pbkdf2)(name, 'salt', 1000, 16, 'sha256').then(digest),
    promisify(crypto.randomBytes)(64).then((bytes) => bytes.length),
  ]));
}

// A worker that is ended with requests in flight cancels or awaits each of them.
function keepBusy() {
  const again = () => fs.stat('.', () => crypto.pbkdf2('a', 'b', 100, 8, 'sha256', again));
  for (let i = 0; i < 64; i++) again();
}

async function inWorker(name) {
  const worker = new Worker(__filename, { workerData: name });
  const [result] = await once(worker, 'message');
  return `${result} exit ${await worker.terminate()}`;
}

async function blocked() {
  const opens = Array.from({ length: 8 }, () => fsp.open('fifo', 'r'));
  await everything('main');
  await inWorker('worker');
  fs.openSync('fifo', 'w');
  for (const file of await Promise.all(opens)) await file.close();
  console.log('not held up');
}

// The open never returns. Without the launcher, nor does process.exit().
function exitWhileStuck() {
  fs.open('fifo', 'r', () => {});
  fs.stat('.', () => {
    console.log('exiting');
    process.exit(0);
  });
}

async function main() {
  const results = [everything('main'), ...['one', 'two', 'three'].map(inWorker)];
  console.log((await Promise.all(results)).join('\n'));
  console.log(execFileSync('echo', ['a child'], { encoding: 'utf8' }));
  keepBusy();
  console.log('end');
  process.exit(0);
}

if (!isMainThread) {
  everything(workerData).then((result) => {
    keepBusy();
    parentPort.postMessage(result);
  });
} else if (process.argv[2] === 'blocked') {
  blocked();
} else if (process.argv[2] === 'exit') {
  exitWhileStuck();
} else {
  main();
}
