"""The commands that make a JavaScript environment. The workspace only links to the dependencies."""

import posixpath
import shlex
from collections.abc import Mapping, Sequence

from env_recipes import browser
from env_recipes.causes import LEFT_OUT
from env_recipes.ecosystems.files import inside
from env_recipes.ecosystems.javascript.copies import EARLIER_RELEASE, OTHER_RELEASE
from env_recipes.ecosystems.javascript.managers import MANAGER, Manager
from env_recipes.ecosystems.javascript.options import Options, as_json
from env_recipes.ecosystems.javascript.runner import JavaScriptRunner
from env_recipes.recipe import Environment, OnlineJob, Steps
from env_recipes.sandboxes.base import DOWNLOADS, JOB, OUTPUTS, PROJECT, SHARED, TOOLS, WORKSPACE

COMPILER_CACHE = "ccache"
_TREE = f"{SHARED}/tree"
_NOTES = f"{SHARED}/not-fetched"
_STAND_INS = f"{PROJECT}/javascript"
_OUTPUT_LIST = f"{PROJECT}/outputs"
# Each new lock installs every module again. A toolchain's files have new times wherever it is unpacked.
_CACHE_COMPILED = (
    f'export CCACHE_DIR={DOWNLOADS}/ccache CCACHE_COMPILERCHECK=content CC="ccache cc" CXX="ccache c++"'
    f" CPATH={TOOLS}/include"  # This Node keeps the headers of libuv, zlib and OpenSSL apart from its own.
)
_TOLERATE_DOWNLOADS = (
    f"install {JOB}/script_shell.js /tmp/script-shell",
    "export npm_config_script_shell=/tmp/script-shell pnpm_config_script_shell=/tmp/script-shell",
    f"export FIXMILL_NOTES={_NOTES} FIXMILL_NOTE={shlex.quote(LEFT_OUT)}",
)
_UNTRACKED = "git ls-files -z --others --exclude node_modules | sort -z"


def _in(folder: str, root: str) -> str:
    return posixpath.normpath(posixpath.join(folder, root))


def _unpack(manager: Manager, root: str) -> list[str]:
    folder = shlex.quote(_in(_TREE, root))
    return [f"mkdir -p {folder}", f"cd {folder}", f"node {JOB}/unpack.js {JOB}/files.json", *manager.set_up()]


def resolve_question(
    tools: Sequence[str], manager: Manager, files: Mapping[str, str], as_of: str | None
) -> OnlineJob:
    script = [*_unpack(manager, "a/b/c"), manager.resolve(as_of), f"cp {manager.lock} {OUTPUTS}/lock"]
    return OnlineJob(
        "resolve",
        tools,
        "\n".join(script),
        {**inside("javascript", "unpack.js"), "files.json": as_json(files)},
        manager.download_variables,
    )


def javascript_steps(environment: Environment) -> Steps:
    options = Options.read(environment.options)
    root = _in(WORKSPACE, environment.root)
    packages = [posixpath.dirname(path) for path in environment.locks if path.endswith("package.json")]

    install = [
        *_unpack(options.manager, environment.root),
        f"export npm_config_nodedir={TOOLS}",
        *([options.team_manager.install_itself()] if options.team_manager else []),
        *([_CACHE_COMPILED] if COMPILER_CACHE in environment.tools else []),
        *_install(options),
        *(["node_modules/.bin/patch-package"] if options.patch_package else []),
        f"node {JOB}/settle.js {JOB}/settle.json",
        # They may be the fix's own.
        f"rm -rf {options.manager.lock} patches .yarn .npmrc",
    ]
    settle = {
        "root": root,
        "packages": packages,
        "names": environment.project_names,
        "earlier": options.earlier_releases,
        "marks": {"earlier": EARLIER_RELEASE, "other": OTHER_RELEASE},
    }
    links = {
        "installed": _in(_TREE, environment.root),
        "root": root,
        "packages": packages,
        "siblings": options.siblings,
    }
    scripts = ["link.js", *(["offline.sh", "yarn_entry.js"] if options.offline_commands else [])]
    return Steps(
        install="\n".join(install),
        install_files={
            **inside(
                "javascript",
                "unpack.js",
                "settle.js",
                *(["script_shell.js"] if options.optional_downloads else []),
            ),
            "files.json": as_json(environment.locks),
            "settle.json": as_json(settle),
        },
        install_variables=options.manager.download_variables,
        build="\n".join([*_notes(options), *_build(options)]),
        before_tests="\n".join(_notes(options)),
        build_files={**inside("javascript", *scripts), "links.json": as_json(links)},
        # Tests that are compiled are built by their runner, once the hidden ones are in place.
        build_inputs=("*",) if options.build and not options.compiled_to else ("package.json",),
        variables=_variables(options, root),
        system=browser.SYSTEM if options.browser else None,
        runner=JavaScriptRunner(options, "\n".join(_compile(options))),
    )


def _install(options: Options) -> list[str]:
    manager = options.manager
    if not options.optional_downloads:
        return [manager.install(scripts=options.install_scripts)]
    if manager.name == "yarn":  # It runs install scripts in a shell of its own choice.
        return [manager.install(scripts=False), *_TOLERATE_DOWNLOADS, "npm rebuild --loglevel=error"]
    return [*_TOLERATE_DOWNLOADS, manager.install(scripts=True)]


def _notes(options: Options) -> list[str]:
    """So that a failure can be traced to what is missing."""
    notes = [LEFT_OUT.format(name=name, host=host) for name, host in options.left_out.items()]
    of_scripts = [f"[ ! -f {_NOTES} ] || cat {_NOTES}"] if options.optional_downloads else []
    return [*(f"echo {shlex.quote(note)}" for note in notes), *of_scripts]


def _variables(options: Options, root: str) -> dict[str, str]:
    manager, folders = options.team_manager or options.manager, (_in(WORKSPACE, options.folder), root)
    programs = [f"{MANAGER}/bin", *dict.fromkeys(f"{folder}/node_modules/.bin" for folder in folders)]
    variables = {"npm_config_update_notifier": "false", **manager.variables}
    if options.offline_commands:
        programs.insert(0, _STAND_INS)
        if manager.name == "yarn" and not manager.is_berry:  # It checks them before every script.
            variables["YARN_IGNORE_ENGINES"] = "true"
    return {"PATH": ":".join(programs), **variables, **(browser.VARIABLES if options.browser else {})}


def _stand_in_for_managers(options: Options) -> list[str]:
    names = dict.fromkeys(("npm", "npx", "corepack", (options.team_manager or options.manager).name))
    places = f"workspace={WORKSPACE} installed={_TREE} managers={MANAGER}/bin tools={TOOLS}/bin"
    return [
        f"mkdir -p {_STAND_INS} && echo {places} >{_STAND_INS}/places",
        f"cp {JOB}/yarn_entry.js {_STAND_INS}",
        *(f"install {JOB}/offline.sh {_STAND_INS}/{name}" for name in names),
    ]


def _build(options: Options) -> list[str]:
    link = [
        "mkdir -p .git/info && echo node_modules >>.git/info/exclude",
        f"node {JOB}/link.js {JOB}/links.json",
        *(_stand_in_for_managers(options) if options.offline_commands else []),
        *([browser.stand_in_for_downloads(_TREE)] if options.browser else []),
    ]
    if not options.build:
        return link
    list_outputs = f"[ -f {_OUTPUT_LIST} ] || {_UNTRACKED} | comm -z -13 {JOB}/untracked - >{_OUTPUT_LIST}"
    return [*link, f"{_UNTRACKED} >{JOB}/untracked", *_compile(options), list_outputs]


def _compile(options: Options) -> list[str]:
    """The base's output goes first: an incremental build would keep it, along with any edit made to it."""
    clean = f"[ ! -f {_OUTPUT_LIST} ] || xargs -0r rm -rf -- <{_OUTPUT_LIST}"
    return [clean, *options.build] if options.build else []
