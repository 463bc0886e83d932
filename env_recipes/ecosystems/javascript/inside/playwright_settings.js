// Makes the settings of one run from the project's own, whose web servers and set-up projects stay.
'use strict'
const path = require('path')
const plan = require('./plan.js')

const TAGS = '(?:\\s+@\\S+)*'
const STEADY = { retries: 0, repeatEach: 1 }
const list = (value) => [].concat(value || [])

// Playwright matches a pattern against the project, the file and the titles, with any tags among them.
function anyOf(tests, testFolder) {
  const patterns = tests.flatMap((test) => {
    const [, project = '', file, titles] = /^(?:\[(.*?)\] )?(.+?\.[cm]?[jt]sx?) > ([^]*)$/.exec(test) || []
    if (!file) return [] // Another runner's.
    const parts = [project, path.relative(testFolder, path.join(plan.workspace, file)), ...titles.split(' > ')]
    return parts.filter(Boolean).map(plan.escape).join(`${TAGS}\\s+(?:> )?`)
  })
  return `${TAGS}\\s*(?:${patterns.join('|') || '(?!)'})${TAGS}$`
}

function unchosen(testFolder) {
  const patterns = [`^${anyOf(plan.without, testFolder)}`]
  if (plan.tests) patterns.push(`^(?!${anyOf(plan.tests, testFolder)}|[^]*${plan.tripwire})`)
  return patterns.map((pattern) => new RegExp(pattern))
}

function inChromium(use) {
  const launchOptions = { ...use.launchOptions, channel: undefined, executablePath: undefined }
  return { ...use, launchOptions, channel: undefined, video: 'off', trace: 'off', screenshot: 'off' }
}

function chromiumProjects(config) {
  const all = (config.projects || [{}]).map((each) => ({ ...each, use: { ...config.use, ...each.use } }))
  const needed = new Set(all.flatMap((each) => [...list(each.dependencies), ...list(each.teardown)]))
  const isChromium = ({ use }) => (use.browserName || use.defaultBrowserType || 'chromium') === 'chromium'
  const isBranded = ({ use }) => /^(chrome|msedge)/.test(use.channel)
  const filesOf = (each) => String([each.testDir, each.testMatch, each.testIgnore, each.grep])
  const plain = new Set(all.filter((each) => isChromium(each) && !isBranded(each)).map(filesOf))
  const isRepeat = (each) => isBranded(each) && plain.has(filesOf(each)) && !needed.has(each.name)
  return { kept: all.filter((each) => isChromium(each) && !isRepeat(each)), needed }
}

module.exports = function (loaded, folder) {
  const config = loaded.default || loaded
  const { kept, needed } = chromiumProjects(config)
  const isKept = (name) => kept.some((each) => each.name === name)
  const leftOut = unchosen(path.resolve(folder, config.testDir || '.'))
  const projects = kept.map((project) => ({
    ...project,
    ...STEADY,
    use: inChromium(project.use),
    dependencies: list(project.dependencies).filter(isKept),
    teardown: list(project.teardown).find(isKept),
    grepInvert: [...list(project.grepInvert || config.grepInvert), ...(needed.has(project.name) ? [] : leftOut)],
  }))
  // A recipe may have started the application already.
  const reusing = (server) => server && { ...server, reuseExistingServer: true }
  return {
    ...config,
    ...STEADY,
    projects,
    use: inChromium(config.use || {}),
    webServer: Array.isArray(config.webServer) ? config.webServer.map(reusing) : reusing(config.webServer),
    reporter: [[`${__dirname}/record_playwright.js`]],
    workers: 1,
    shard: null,
    maxFailures: 0,
    globalTimeout: 0,
    forbidOnly: false,
    failOnFlakyTests: false,
    updateSnapshots: 'none',
  }
}
