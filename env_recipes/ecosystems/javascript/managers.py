"""npm, pnpm and Yarn: the commands that install with each."""

import shlex
from dataclasses import dataclass

from env_recipes.sandboxes.base import DOWNLOADS, SHARED

MANAGER = f"{SHARED}/manager"
_OLDEST_NODE = {"pnpm": {7: 14, 8: 16, 9: 18, 10: 18, 11: 22}, "yarn": {4: 18}}
NPM_FOR_OLD_NODE = "8.19.4"
_VARIABLES = {
    "npm_config_cache": f"{DOWNLOADS}/npm",
    **{f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier", "engine_strict")},
    # Browsers and other large downloads that no unit test needs.
    **dict.fromkeys(("PUPPETEER_SKIP_DOWNLOAD", "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD"), "1"),
    "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
    "CYPRESS_INSTALL_BINARY": "0",
    "CI": "true",
}
_REGISTRY = 'registry=$(npm config get registry); registry="${registry%/}"'


@dataclass(frozen=True)
class Manager:
    name: str
    version: str = ""
    """Empty for the npm that comes with Node."""
    lock: str = "package-lock.json"

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0] or 0)

    @property
    def is_berry(self) -> bool:
        return self.name == "yarn" and self.major > 1

    @property
    def oldest_node(self) -> int:
        needs = _OLDEST_NODE.get(self.name, {})
        return max((node for major, node in needs.items() if major <= self.major), default=0)

    @property
    def variables(self) -> dict[str, str]:
        """For running scripts offline, on an install that lies elsewhere."""
        if self.name == "pnpm":
            checks = ("manage_package_manager_versions", "package_manager_strict", "verify_deps_before_run")
            return {f"{'pnpm' if self.major > 10 else 'npm'}_config_{check}": "false" for check in checks}
        if self.is_berry:
            return {"YARN_NODE_LINKER": "node-modules", "YARN_IGNORE_PATH": "1", "YARN_ENABLE_TELEMETRY": "0"}
        return {"YARN_IGNORE_PATH": "1"} if self.name == "yarn" else {}

    @property
    def download_variables(self) -> dict[str, str]:
        """Yarn 1 counts unpacking against its 30 seconds, so on a busy machine a large package times out."""
        return {"YARN_NETWORK_TIMEOUT": "300000"} if self.name == "yarn" and not self.is_berry else {}

    def set_up(self) -> list[str]:
        lines = [f"export {name}={value}" for name, value in _VARIABLES.items()]
        if self.version:
            lines.append(self.install_itself())
            lines.append(f'export PATH={MANAGER}/bin:"$PATH"')
        if self.name == "yarn":  # Its default is another name for npm's registry, which a mirror would miss.
            lines.append(_REGISTRY)
        if self.is_berry:
            lines.append(f'export YARN_NPM_REGISTRY_SERVER="$registry" YARN_GLOBAL_FOLDER={DOWNLOADS}/berry')
            lines.append("export YARN_ENABLE_GLOBAL_CACHE=1 YARN_CHECKSUM_BEHAVIOR=update")
        return lines + [f"export {name}={value}" for name, value in self.variables.items()]

    def install_itself(self) -> str:
        package = shlex.quote(f"{'@yarnpkg/cli-dist' if self.is_berry else self.name}@{self.version}")
        return f"npm install --global --loglevel=error --prefix {MANAGER} {package}"

    def install(self, *, scripts: bool) -> str:
        quiet = "" if scripts else " --ignore-scripts"
        if self.name == "npm":
            install = f"npm ci --loglevel=error{quiet}"
            return f"{install} || {install} --legacy-peer-deps"
        if self.name == "pnpm":
            return f"{self._pnpm} --frozen-lockfile --package-import-method copy{quiet}"
        if self.is_berry:
            return f"YARN_ENABLE_SCRIPTS={int(scripts)} yarn install --immutable"
        return f"{self._yarn} --frozen-lockfile{quiet}"

    def resolve(self, before: str | None) -> str:
        """Write the lock, keeping what it already has. Only npm can resolve as of a date."""
        if self.name == "npm":
            dated = f" --before {before}" if before else ""
            resolve = (
                f"npm install --package-lock --package-lock-only --ignore-scripts --loglevel=error{dated}"
            )
            return f"{resolve} || {resolve} --legacy-peer-deps"
        if self.name == "pnpm":
            return f"{self._pnpm} --lockfile-only --no-frozen-lockfile --ignore-scripts"
        if self.is_berry:
            return "YARN_ENABLE_SCRIPTS=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0 yarn install"
        return f"{self._yarn} --ignore-scripts"

    @property
    def _pnpm(self) -> str:
        return f"pnpm install --reporter append-only --store-dir {DOWNLOADS}/pnpm"

    @property
    def _yarn(self) -> str:
        return (
            'sed -i -E "s#https?://registry\\.(yarn|npm)[a-z.]+#$registry#" yarn.lock\n'
            'yarn install --non-interactive --no-progress --ignore-engines --registry "$registry"'
            f" --cache-folder {DOWNLOADS}/yarn --mutex file:{DOWNLOADS}/yarn.mutex"
        )
