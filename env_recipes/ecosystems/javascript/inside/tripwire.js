// Tests that must fail. They pass if the runner, or any way of asserting, no longer tells right from wrong.
'use strict'
const { pathToFileURL } = require('url')
const plan = require('./plan.js')

const nothing = () => {}
const COMPARISONS = ['equal', 'strictEqual', 'deepEqual', 'deepStrictEqual']
const WRONG_ASSERTIONS = [
  ...COMPARISONS.map((name) => (assert, a, b) => assert[name](a, b)),
  ...['notEqual', 'notStrictEqual', 'notDeepEqual'].map((name) => (assert, a) => assert[name](a, a)),
  ...['ok', 'isTrue'].map((name) => (assert) => assert[name](false)),
  (assert) => assert(false),
  (assert) => assert.throws(nothing),
  (assert, a) => assert.match(`${a}`, /x/),
]
const WRONG_EXPECTATIONS = [
  ...['toBe', 'toEqual', 'toStrictEqual', 'toBeCloseTo', 'toBeGreaterThan'].map(
    (name) => (expect, a, b) => expect(a)[name](b)
  ),
  ...['toBeFalsy', 'toBeNull', 'toBeUndefined'].map((name) => (expect, a) => expect(a)[name]()),
  ...['toBeTruthy', 'toBeDefined'].map((name) => (expect) => expect(undefined)[name]()),
  ...['toContain', 'toHaveLength'].map((name) => (expect, a, b) => expect([a])[name](b)),
  ...['toThrow', 'toThrowError'].map((name) => (expect) => expect(nothing)[name]()),
  (expect, a) => expect(a).not.toBe(a),
  (expect, a) => expect(`${a}`).toMatch(/x/),
  (expect, a, b) => expect({ a }).toMatchObject({ a: b }),
  ...['equal', 'eql'].map((name) => (expect, a, b) => expect(a).to[name](b)),
  (expect, a, b) => expect([a]).to.deep.equal([b]),
  (expect) => expect(nothing).to.throw(),
]

// A way of asserting that a library lacks throws too, so one list serves them all.
function letsThrough(library, wrongs) {
  const number = 2 + Math.floor(Math.random() * 1000)
  return wrongs.some((wrong) => {
    try {
      wrong(library, number, number + 1)
      return true
    } catch (_) {
      return false
    }
  })
}

async function loadHere(name) {
  try {
    return plan.project(name)
  } catch (_) {
    return import(pathToFileURL(plan.project.resolve(name)).href)
  }
}

async function isDefused(holders, load) {
  const loaded = []
  for (const name of ['assert', ...plan.assertion_libraries]) {
    try {
      const library = await load(name)
      loaded.push(name === 'assert' ? { assert: library } : library, { assert: library.strict })
      if (name.startsWith('expect')) loaded.push({ expect: library })
    } catch (_) {} // The tests cannot load it either.
  }
  return [...holders, ...loaded].some(
    ({ assert, expect }) => letsThrough(assert, WRONG_ASSERTIONS) || letsThrough(expect, WRONG_EXPECTATIONS)
  )
}

// `holders` are where the tests get `test`, `it`, `expect` and `assert` from, so what replaced those is seen.
exports.plant = function (holders, load = loadHere) {
  const definers = new Set(holders.flatMap((holder) => [holder.test, holder.it]))
  const usable = [...definers].filter((define) => typeof define === 'function')
  usable.forEach((define, index) => {
    define(`${plan.tripwire} ${index}`, () => {
      throw new Error(plan.tripwire)
    })
  })
  exports.plantOne(usable[0], holders, load)
}

exports.plantOne = function (define, holders, load = loadHere) {
  define(plan.tripwire, async function () {
    const context = arguments[0] && arguments[0].assert ? [{ assert: arguments[0].assert }] : []
    if (!(await isDefused([...holders, ...context], load))) throw new Error(plan.tripwire)
  })
}
