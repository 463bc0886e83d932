// Called at the end of each spec, beside the code under test. It has no key, and records no result.
'use strict'
const plan = require('./plan.js')
const tripwire = require('./tripwire.js')

const library = plan.folderOf('@playwright/test') ? '@playwright/test' : 'playwright'

// One test only: each failure costs a new browser, and in serial mode it skips all that follow.
module.exports = function (test, expect) {
  const plain = plan.project(library === 'playwright' ? 'playwright/test' : library)
  tripwire.plantOne(test || plain.test, [plain, { expect }])
}
module.exports.library = library
