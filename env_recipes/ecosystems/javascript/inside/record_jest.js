// Loaded before Jest, outside the realms in which it runs tests. It wraps jest-circus or jest-jasmine2.
'use strict'
const Module = require('module')
const plan = require('./plan.js')
const tripwire = require('./tripwire.js')
const recorder = require('./recorder.js').open()

const FRAMEWORK = /(^|\/)(jest-circus\/(build\/)?runner(\.js)?|jest-jasmine2(\/build\/index\.js)?)$/
const FILE_RUNNER = /(^|\/)jest-runner(\/build\/index\.js)?$/
// jest-jasmine2 makes a test of this name for a `describe` that throws.
const BROKEN_SUITE = 'encountered a declaration exception'
const name = plan.namer()
// The tests' own child processes must not load this.
process.execArgv.splice(process.execArgv.indexOf(__filename) - 1, 2)

function followCircus(environment, file) {
  const chosen = new Map()
  const recorded = new Map()

  function choose(block, titles, isFocused) {
    for (const child of new Set([...block.children, ...(block.tests || [])])) {
      if (child.children) {
        choose(child, [...titles, child.name], isFocused)
        continue
      }
      const test = name(`${file}::${[...titles, child.name].join(' ')}`)
      if (plan.isWire(child.name) || plan.isChosen(test)) chosen.set(child, test)
      else child.mode = 'skip'
      if (plan.isWire(child.name) && isFocused) child.mode = 'only'
    }
  }

  function finish(entry) {
    const [error] = [].concat(entry.errors[0])
    const status = entry.errors.length ? 'failed' : entry.failing ? 'skipped' : 'passed'
    if (recorded.get(entry) !== status) recorder.finish(chosen.get(entry), file, status, error)
    recorded.set(entry, status)
  }

  function follow({ name: event, test: entry }, state) {
    if (event === 'run_start') choose(state.rootDescribeBlock, [], state.hasFocusedTests)
    // A hook that fails later is added to the errors of the tests that it served.
    if (event === 'run_finish') [...recorded.keys()].forEach(finish)
    if (!chosen.has(entry)) return
    if (event === 'test_start') {
      recorded.delete(entry)
      recorder.start(chosen.get(entry), file)
    }
    if (event === 'test_done') finish(entry)
    if (event === 'test_skip' || event === 'test_todo') recorder.finish(chosen.get(entry), file, 'skipped')
  }

  const own = environment.handleTestEvent
  // Jest tells a handler that waits for a callback by its third parameter, so this one has two.
  environment.handleTestEvent = (event, state) => {
    follow(event, state)
    return own ? own.call(environment, event, state) : undefined
  }
}

function followJasmine(jasmine, file) {
  const chosen = new Map()
  const env = jasmine.getEnv()
  env.specFilter = (spec) => {
    const test = name(`${file}::${spec.getFullName()}`)
    if (spec.description === BROKEN_SUITE) return true
    if (plan.isWire(test) || plan.isChosen(test)) chosen.set(spec.id, test)
    return chosen.has(spec.id)
  }
  env.addReporter({
    specStarted({ id }) {
      if (chosen.has(id)) recorder.start(chosen.get(id), file)
    },
    specDone({ id, description, status, failedExpectations: [failure] }) {
      const error = failure && (failure.error || failure)
      if (description === BROKEN_SUITE) recorder.loadError(file, error)
      if (!chosen.has(id)) return
      const known = status === 'passed' || status === 'failed' ? status : 'skipped'
      recorder.finish(chosen.get(id), file, known, error)
    },
  })
}

// Each test file has its own `expect` and its own copy of the project's code, so each gets its own tripwire.
function plantTripwire(environment, runtime, testPath) {
  const load = (module) => runtime.requireModuleOrMock(testPath, module)
  const holders = [environment.global]
  try {
    holders.push(load('@jest/globals'))
  } catch (_) {} // Jest 25 or earlier.
  tripwire.plant(holders, load)
}

function wrapFramework(framework, isJasmine) {
  return function (globalConfig, config, environment, runtime, testPath, ...more) {
    const file = plan.fileAt(testPath)
    if (!isJasmine) followCircus(environment, file)
    let isLoaded = false
    for (const method of ['requireModule', 'unstable_importModule'].filter((each) => runtime[each])) {
      const original = runtime[method]
      runtime[method] = function (from, module, ...rest) {
        recorder.loading(`${from} ${module}`)
        if (isLoaded || from !== testPath || module) return original.call(this, from, module, ...rest)
        isLoaded = true
        if (isJasmine) followJasmine(environment.global.jasmine, file)
        const plant = (loaded) => {
          if (plan.tripwire) plantTripwire(environment, runtime, testPath)
          return loaded
        }
        const loading = original.call(this, from, module, ...rest)
        return method === 'requireModule' ? plant(loading) : loading.then(plant)
      }
    }
    return framework(globalConfig, config, environment, runtime, testPath, ...more)
  }
}

const ordered = new WeakSet()
function keepOrder(FileRunner) {
  if (ordered.has(FileRunner)) return
  ordered.add(FileRunner)
  const { runTests } = FileRunner.prototype
  FileRunner.prototype.runTests = function (tests, ...more) {
    return runTests.call(this, plan.inOrder(tests, (test) => test.path), ...more)
  }
}

const load = Module._load
Module._load = function (request) {
  const loaded = load.apply(this, arguments)
  if (FILE_RUNNER.test(request)) keepOrder(loaded.default || loaded)
  if (!FRAMEWORK.test(request)) return loaded
  return wrapFramework(loaded.default || loaded, request.includes('jest-jasmine2'))
}

module.exports = class {
  onTestResult({ path }, { testExecError: error, failureMessage }) {
    if (!error) return
    const { name: kind, code, message } = error
    // Jest keeps only the text of some errors, in which their type comes first.
    const named = /\b(\w*Error)\b/.exec(error.stack || failureMessage || '')
    const text = message || failureMessage
    recorder.failFile(plan.fileAt(path), { name: kind || (named && named[1]), code, message: text })
  }

  onRunComplete() {
    recorder.end()
  }
}
