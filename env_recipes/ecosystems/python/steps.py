"""The commands that make a Python environment from its locks."""

import json
import posixpath
import shlex

from env_recipes import browser
from env_recipes.ecosystems.files import inside
from env_recipes.ecosystems.python import django_layout, launchers, migrating, unfetched
from env_recipes.ecosystems.python.runner import PythonRunner
from env_recipes.ecosystems.python.suite import STORED
from env_recipes.recipe import Environment, Steps
from env_recipes.sandboxes.base import DOWNLOADS, JOB, PROJECT, SHARED, TIMELESS, TOOLS, WORKSPACE

TEST_LOCK = "requirements.txt"
BUILD_LOCK = "build-requirements.txt"
UV_VARIABLES = {
    "UV_CACHE_DIR": f"{DOWNLOADS}/uv",
    "UV_LINK_MODE": "copy",
    "UV_NO_CONFIG": "1",
    "UV_PREVIEW_FEATURES": "content-addressed-cache",  # Or each release of a package is kept whole.
    "UV_PYTHON_DOWNLOADS": "never",
    "NO_COLOR": "1",
}
USE_LIBRARIES = (
    f"export CPATH={TOOLS}/include LIBRARY_PATH={TOOLS}/lib PKG_CONFIG_PATH={TOOLS}/lib/pkgconfig"
    f" LDFLAGS=-Wl,-rpath,{TOOLS}/lib"
)
_BUILD_INPUTS = (
    *("setup.py", "setup.cfg", "pyproject.toml", "meson.build", "CMakeLists.txt"),
    *(f"*.{ending}" for ending in ("c", "cc", "cpp", "cxx", "h", "hpp", "pyx", "pxd", "pxi", "rs", "f90")),
)
# A long history pins many releases of each package, and the cache would keep them all.
_TRIM_DOWNLOADS = f"""room=$(( 300 + 3 * $(du -sm {SHARED} | cut -f1) ))
[ "$(du -sm $UV_CACHE_DIR 2>/dev/null | cut -f1)" -le $room ] || uv cache prune --ci --quiet || true"""


def call_backend(venv: str, build_system: str, task: str, destination: str) -> str:
    return f"PATH={venv}/bin:$PATH python {JOB}/backend.py {shlex.quote(build_system)} {task} {destination}"


def _precompile(framework: str) -> str:
    """Only for the base: a submission that is built again is run too few times to gain by it."""
    return f"""if [ "$first_time" ]; then
mkdir -p {WORKSPACE}/.git/info && echo __pycache__ >>{WORKSPACE}/.git/info/exclude
{SHARED}/test/bin/python -I {JOB}/precompile.py {SHARED}/test {shlex.quote(framework)} >/dev/null 2>&1 || true
fi"""


def python_steps(environment: Environment) -> Steps:
    options = environment.options
    framework = options.get("runner", "pytest")
    suite = STORED.validate_json(options["suite"]) if "suite" in options else None
    notes = unfetched.notes(json.loads(options.get("unfetched", "[]")))
    last_words = [f"trap {shlex.quote(f'printf %s {shlex.quote(notes)}')} EXIT"] if notes else []
    install = [*last_words, *(f"export {name}={value}" for name, value in UV_VARIABLES.items())]
    compiling = [USE_LIBRARIES] if "pkg-config" in environment.tools else []
    install += compiling
    for venv, lock in (("test", TEST_LOCK), ("build", BUILD_LOCK)):
        if lock in environment.locks:
            install += _install(f"{SHARED}/{venv}", lock)
    install.append(_TRIM_DOWNLOADS)

    build_systems = {
        environment.root: environment.options.get("build_system", ""),
        **json.loads(environment.options.get("siblings", "{}")),
    }
    folders = [shlex.quote(posixpath.join(WORKSPACE, folder)) for folder in build_systems]
    build = [
        *last_words,
        f"first_time=$([ -d {PROJECT}/venv ] || echo yes)",
        f"rm -rf {JOB}/wheels",
        *compiling,
    ]
    for number, (folder, build_system) in enumerate(zip(folders, build_systems.values(), strict=True)):
        if build_system:
            build += [
                f"cd {folder}",
                call_backend(f"{SHARED}/build", build_system, "build", f"{JOB}/wheels/{number}"),
            ]
    build += [
        f"cd {folders[0]}",
        f"{TOOLS}/bin/python -I {JOB}/link.py {JOB}/wheels {SHARED}/test {PROJECT}/venv {' '.join(folders)}",
        _precompile(framework),
    ]
    variables = {"PATH": f"{PROJECT}/venv/bin", "VIRTUAL_ENV": f"{PROJECT}/venv", "PYTHONHASHSEED": "0"}
    if suite and suite.settings:
        variables[django_layout.SETTINGS] = suite.settings
    if "browser" in options:
        build.append(browser.stand_in_for_downloads(f"{SHARED}/test"))
        variables |= browser.VARIABLES
    runner = PythonRunner(framework, environment.root, suite, notes, migrates="warm_up" in options)
    build_files, warm_up = inside("python", "backend.py", "link.py", "precompile.py"), ""
    if "launchers" in options:
        build += launchers.install(json.loads(options["launchers"]))
        build_files |= inside("python", "launch.py")
    if "warm_up" in options:
        script, files = runner.unrecorded(options["warm_up"])
        build.append(migrating.install_hook())
        warm_up = migrating.warm_up(options["warm_up"], script)
        build_files |= files | inside("python", "migrated.py")
    return Steps(
        install="\n".join(install),
        install_files={name: lock.encode() for name, lock in environment.locks.items()},
        build="\n".join(build),
        build_files=build_files,
        warm_up=warm_up,
        build_inputs=_BUILD_INPUTS,
        variables=variables,
        runner=runner,
        system=browser.SYSTEM if "browser" in options else None,
        install_variables={"SDISTS_AS_OF": environment.options.get("sdists_as_of") or "2999-01-01"},
    )


def _install(venv: str, lock: str) -> list[str]:
    install = f"uv pip install --quiet --python {venv}/bin/python --no-deps -r {JOB}/{lock}"
    # The versions are pinned, so the date matters only to the tools that build a source distribution.
    # A pin that is newer than that date is no fault, and must not pass for a later failure's cause.
    why = "grep -q 'No solution found' /tmp/dated.log || cat /tmp/dated.log"
    from_source = f"{install} --exclude-newer $SDISTS_AS_OF 2>/tmp/dated.log || {{ {why}; {install}; }}"
    # Before compiling too, as bytecode holds the time of its source.
    settle = f"find {venv}/lib -type f -exec touch -d @{TIMELESS} {{}} +"
    return [
        f"uv venv --quiet --python {TOOLS}/bin/python {venv}",
        f"{install} --only-binary :all: 2>/dev/null || {from_source}",
        settle,
        f"{venv}/bin/python -m compileall -q -j0 {venv}/lib >/dev/null 2>&1 || true",
        settle,
    ]
