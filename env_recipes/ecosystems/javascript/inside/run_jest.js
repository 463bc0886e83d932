'use strict'
const { createRequire } = require('module')
const plan = require('./plan.js')

// Create React App makes Jest's settings in a script, which then runs its own Jest in the same process.
const script = plan.wrapper && plan.project.resolve(`${plan.wrapper}/scripts/test.js`)
const jest = plan.installed('jest', 'jest', script ? createRequire(script) : plan.project)
// Whatever the project's settings say: one process, no early stop, no coverage floor, no new snapshots.
const steady = ['--runInBand', jest.major < 24 ? '--no-bail' : '--bail=0', '--coverage=false', '--ci']
const ours = [...steady, '--watchman=false', '--forceExit', `--reporters=${__dirname}/record_jest.js`]
const preload = ['--require', `${__dirname}/record_jest.js`]
const program = script || jest.program
process.exitCode = require('./child.js').runNode([...preload, program, ...plan.arguments, ...ours])
