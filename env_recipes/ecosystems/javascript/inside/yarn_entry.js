// Yarn gives its scripts a `yarn` that starts this file again, whatever PATH says. So this leads them back
// to the stand-in, which names the real Yarn when that is to run.
'use strict'
const real = process.env.FIXMILL_REAL_YARN
delete process.env.FIXMILL_REAL_YARN
if (real) require(real)
else {
  const { status } = require('child_process').spawnSync(`${__dirname}/yarn`, process.argv.slice(2), {
    stdio: 'inherit',
  })
  process.exitCode = status === null ? 1 : status
}
