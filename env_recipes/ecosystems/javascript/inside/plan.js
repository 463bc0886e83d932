// What one run of the tests is to do. All the scripts here run inside the sandbox, on Node 12 or later.
'use strict'
const fs = require('fs')
const path = require('path')
const { createRequire } = require('module')

const plan = JSON.parse(fs.readFileSync(path.join(__dirname, 'plan.json'), 'utf8'))
const wanted = plan.tests && new Set(plan.tests)
const unwanted = new Set(plan.without)
const project = createRequire(path.join(plan.workspace, plan.folder, 'package.json'))

function filesUnder(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const found = path.join(folder, entry.name)
    return entry.isDirectory() ? filesUnder(found) : [found]
  })
}

// Where the tests run from a compiler's output, that of a source file is the one whose path ends most like it.
function locator() {
  if (!plan.compiled_to) return (file) => path.join(plan.workspace, file)
  const root = path.join(plan.workspace, plan.folder, plan.compiled_to)
  const stem = (file) => file.replace(/\.[cm]?[jt]sx?$/, '')
  const outputs = filesUnder(root).filter((file) => /\.[cm]?js$/.test(file))
  const byStem = new Map(outputs.map((file) => [stem(path.relative(root, file)), file]))
  return (file) => {
    const parts = stem(file).split('/')
    const ending = parts.map((_, at) => parts.slice(at).join('/')).find((each) => byStem.has(each))
    return byStem.get(ending) || path.join(plan.workspace, file)
  }
}

function folderOf(name, from = project) {
  const folders = from.resolve.paths(name).map((folder) => path.join(folder, name))
  return folders.find((each) => fs.existsSync(path.join(each, 'package.json')))
}

const nameOf = (test) => test.slice(0, test.lastIndexOf('\0'))
const paths = plan.files.map(locator())
const ranks = new Map(paths.map((each, rank) => [each, rank]))

module.exports = {
  ...plan,
  paths,
  project,
  fileAt: (found) => (ranks.has(found) ? plan.files[ranks.get(found)] : path.relative(plan.workspace, found)),
  nameOf,
  isChosen: (test) => !unwanted.has(nameOf(test)) && (!wanted || wanted.has(nameOf(test))),
  isWire: (name) => Boolean(plan.tripwire) && String(name).includes(plan.tripwire),

  // Those of a runner's own entries that are for the plan's files, in the plan's order.
  inOrder(entries, pathOf) {
    const rank = (entry) => ranks.get(pathOf(entry))
    return entries.filter((entry) => rank(entry) !== undefined).sort((a, b) => rank(a) - rank(b))
  },

  // Tests that share a name are recorded apart, by a number after it, and chosen together.
  namer() {
    let count = 0
    return (name) => `${Buffer.from(name)}\0${count++}`
  },

  escape: (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
  folderOf,

  // An installed package's program and version, whatever it exports.
  installed(name, command = name, from = project) {
    const folder = folderOf(name, from)
    if (!folder) throw new Error(`Cannot find module '${name}'`)
    const { version, bin } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
    const [major, minor] = version.split('.').map(Number)
    const program = fs.realpathSync(path.join(folder, typeof bin === 'string' ? bin : bin[command]))
    return { program, major, isAtLeast: (a, b) => major > a || (major === a && minor >= b) }
  },
}
