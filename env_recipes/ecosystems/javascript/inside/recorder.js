// Writes each result as it happens, signed, so that nothing else in the sandbox can write one.
'use strict'
// Taken now: tests replace these, and their replacements are still in force when a result is recorded.
const { openSync, readFileSync, unlinkSync, writeSync } = require('fs')
const { createHash } = require('crypto')
const { stringify } = JSON
const { hrtime } = process
const plan = require('./plan.js')

const DOES_NOT_COMPILE = /^(SyntaxError|TSError|ParseError|TransformError|RollupError|ERR_INVALID_TYPESCRIPT_SYNTAX)$/

function takeKey() {
  const key = readFileSync(`${__dirname}/key`, 'utf8')
  unlinkSync(`${__dirname}/key`)
  return key
}

function describe(error) {
  const thrown = error && typeof error === 'object' ? error : { message: error, name: 'Error' }
  const message = String(thrown.message || thrown.stack || '').replace(/\x1b\[[\d;]*m/g, '')
  const name = thrown.matcherResult ? 'AssertionError' : String(thrown.name || 'Error')
  return { cause: /^[\w ]{1,60}$/.test(name) ? name : 'Error', message: message.slice(0, 1500) }
}

function describeLoadError(error) {
  const { cause, message } = describe(error)
  // Node calls it a syntax error, but it is what a test of a new function gives before the fix.
  if (/does not provide an export named|Named export .* not found/.test(message)) {
    return { cause: 'MissingExport', message }
  }
  const isSyntax =
    DOES_NOT_COMPILE.test(cause) ||
    DOES_NOT_COMPILE.test(error && error.code) ||
    /Transform failed|Parse failure|invalid JS syntax|Unable to compile TypeScript|error TS\d+|TS\d+: /.test(message)
  return { cause: isSyntax ? plan.build_failed : cause, message }
}

// Each process that records has a stream of its own.
function open(key = takeKey(), stream = 0) {
  const output = openSync(plan.records, 'a')
  const running = new Map()
  const passed = new Map()
  let position = 0
  let unwritten = ''

  function record(event, fields) {
    const signed = `${stream}\t${position}\t${stringify(Object.assign(Object.create(null), fields, { event }))}`
    unwritten += `\n${createHash('sha256').update(`${signed}\t${key}`).digest('hex')}\t${signed}\n`
    position++
    try {
      writeSync(output, unwritten)
      unwritten = ''
    } catch (_) {} // A test has mocked the file system; the next record brings this one along.
  }

  function say(text) {
    try {
      writeSync(1, `${text}\n`)
    } catch (_) {} // The pipe is full, so the job is not silent.
  }

  function finish(test, file, status, error, seconds) {
    const [whole, nanoseconds] = running.has(test) ? hrtime(running.get(test)) : [0, 0]
    const failure = status === 'failed' ? describe(error) : {}
    record('finish', { test, file, status, seconds: seconds || whole + nanoseconds / 1e9, ...failure })
    if (status === 'passed') passed.set(test, file)
    else passed.delete(test)
    if (!plan.isWire(test)) say(`${status} ${plan.nameOf(test)}${failure.message ? `\n${failure.message}` : ''}`)
  }

  function loadError(file, error) {
    const failure = describeLoadError(error)
    record('load_error', { file, ...failure })
    say(`failed ${file}\n${failure.message}`)
  }

  // Compiling an application for its first test can outlast a test's time limit, which goes by silence.
  // Only a step not seen before counts, so code that hangs is still silent.
  const steps = new Set()
  let lastSign = hrtime()
  function loading(step) {
    if (steps.has(step)) return
    steps.add(step)
    if (hrtime(lastSign)[0] < 1) return
    lastSign = hrtime()
    say('loading')
  }

  record('begin', {})
  return {
    loading,
    finish,
    loadError,
    start(test, file) {
      running.set(test, hrtime())
      record('start', { test, file })
    },
    // An error outside any test fails them all, since the tripwire would hide it from the exit code.
    failFile(file, error) {
      loadError(file, error)
      for (const [test, its] of [...passed]) {
        if (its === file && !plan.isWire(test)) finish(test, file, 'failed', error)
      }
    },
    end: () => record('end', {}),
  }
}

module.exports = { open, takeKey }
