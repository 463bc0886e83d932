'use strict'
const fs = require('fs')
const path = require('path')
const { spawnSync } = require('child_process')
const plan = require('./plan.js')

const ENDINGS = ['ts', 'js', 'mts', 'mjs', 'cts', 'cjs']
const importing = (name, file) => `\n;import ${name} from ${JSON.stringify(file)}\n`

// Ours lies beside the project's, since the paths in it are relative. Playwright compiles `import` anywhere.
function writeSettings() {
  const named = path.resolve(plan.arguments[1] || '.')
  const usual = ENDINGS.map((ending) => path.join(named, `playwright.config.${ending}`))
  const theirs = fs.statSync(named).isFile() ? named : usual.find((each) => fs.existsSync(each))
  const folder = theirs ? path.dirname(theirs) : named
  const ours = path.join(folder, `${plan.nonce}.config${path.extname(theirs || 'a.js')}`)
  const lines = [
    theirs ? importing('theirs', theirs) : 'const theirs = {}',
    importing('settle', `${__dirname}/playwright_settings.js`),
    `export default settle(theirs, ${JSON.stringify(folder)})`,
  ]
  fs.writeFileSync(ours, lines.join(''))
  return ours
}

// With the file's own `test`, since its hooks may ask for fixtures that no other has.
function plantTripwire(file) {
  const hooked = /^(\w+)\.(?:(?:before|after)(?:Each|All)|use)\(/m.exec(fs.readFileSync(file, 'utf8'))
  const own = [hooked ? hooked[1] : 'test', 'expect'].map((name) => `typeof ${name} === 'function' && ${name}`)
  const name = `_${plan.nonce}`
  fs.appendFileSync(file, `${importing(name, `${__dirname}/playwright_worker.js`)}${name}(${own.join(', ')})\n`)
}

if (plan.tripwire) plan.paths.filter((each) => fs.existsSync(each)).forEach(plantTripwire)
// Playwright buries a browser's complaint in the middle of a long message.
spawnSync(plan.chromium, ['--version'], { stdio: 'inherit' })
const { program } = plan.installed(require('./playwright_worker.js').library, 'playwright')
const filters = plan.paths.map((file) => `^${plan.escape(file)}$`)
process.exitCode = require('./child.js').runNode([program, 'test', '--config', writeSettings(), ...filters])
