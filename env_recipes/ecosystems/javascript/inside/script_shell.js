#!/usr/bin/env node
// Runs a dependency's install script. One that fails for want of a host is noted, and the install goes on:
// most such downloads are of tools that no test uses.
'use strict'
const fs = require('fs')
const { spawn } = require('child_process')

const NO_ROUTE =
  /ENOTFOUND|EAI_AGAIN|ECONN(REFUSED|RESET)|ETIMEDOUT|E(NET|HOST)UNREACH|socket hang up|tunneling socket|Could not resolve|Failed to connect|(status|code|HTTP|response)\D{0,20}\b(403|407|50[234])\b/i
const HOSTS = [/(?:ENOTFOUND|EAI_AGAIN|resolve host:) ([\w.-]+)/, /https?:\/\/(?:[^@/\s]+@)?([\w.-]+)/]

let log = ''
const script = spawn('sh', process.argv.slice(2), { stdio: ['inherit', 'pipe', 'pipe'] })
for (const name of ['stdout', 'stderr']) {
  script[name].on('data', (chunk) => {
    log += chunk
    process[name].write(chunk)
  })
}
script.on('close', (status) => {
  if (status === 0) return
  if (!NO_ROUTE.test(log)) return void (process.exitCode = status || 1)
  const [, host] = HOSTS.map((pattern) => pattern.exec(log)).find(Boolean) || [null, 'its own host']
  const { FIXMILL_NOTE: note, FIXMILL_NOTES: notes, npm_package_name: name } = process.env
  fs.appendFileSync(notes, `${note.replace('{name}', name).replace('{host}', host)}\n`)
})
