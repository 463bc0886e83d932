// Playwright's reporter, in its main process.
'use strict'
const plan = require('./plan.js')
const recorder = require('./recorder.js').open()

const name = plan.namer()
const known = new Map()
// A web server may build in silence for minutes, and has a time limit of its own.
const ticker = setInterval(() => process.stdout.write('.'), 10000).unref()

function identify(test) {
  if (!known.has(test)) {
    let [suite, titles] = [test.parent, [test.title]]
    for (; suite.parent.location; suite = suite.parent) titles = [suite.title, ...titles]
    const [project, file] = [suite.parent.title, plan.fileAt(suite.location.file)]
    const id = name([project ? `[${project}] ${file}` : file, ...titles.filter(Boolean)].join(' > '))
    known.set(test, { id, file, isChosen: plan.isWire(id) || plan.isChosen(id) })
  }
  return known.get(test)
}

// Only the text of an error reaches a reporter, and its type comes first.
function thrown(error = {}) {
  const message = String(error.message || error.value || '')
  const kind = /^(\w*Error)\b/.exec(message) || /^(\w*Error)\b/.exec(error.stack || '')
  return { name: kind ? kind[1] : 'Error', message }
}

module.exports = class {
  onTestBegin(test) {
    clearInterval(ticker)
    const { id, file, isChosen } = identify(test)
    if (isChosen) recorder.start(id, file)
  }

  onTestEnd(test, { status, error, duration }) {
    const { id, file, isChosen } = identify(test)
    const isExpected = status === test.expectedStatus || status === 'skipped'
    const ending = !isExpected ? 'failed' : status === 'passed' ? 'passed' : 'skipped'
    if (isChosen) recorder.finish(id, file, ending, thrown(error), duration / 1000)
    // It belongs to a set-up project, so the tests that were chosen will not run.
    else if (!isExpected) recorder.loadError('', thrown(error))
  }

  // One spec that does not load, or a server that does not start, keeps every test from running.
  onError(error) {
    recorder.loadError('', thrown(error))
  }

  onStdErr(chunk) {
    process.stderr.write(chunk)
  }

  onEnd() {
    recorder.end()
  }

  printsToStdio() {
    return true
  }
}
