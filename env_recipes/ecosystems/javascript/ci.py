"""What JavaScript's programs do in a CI job."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence

from env_recipes.ci.documents import file_text, mapping, text
from env_recipes.ci.jobs import Script
from env_recipes.ci.rules import Purpose, Rules
from env_recipes.commands import Command
from env_recipes.ecosystems.files import folders_above, join

_MANAGERS = "npm|yarn|pnpm|bun"
_FOLDER_OPTIONS = ("--cwd", "--prefix", "--dir", "-C")
_OWN_VERBS = (
    r"install|i|ci|clean-install|add|config|set|cache|global|link|rebuild|dedupe|workspaces focus|fetch"
)
_TEST_RUNNERS = (
    r"jest|vitest|_?mocha|ts-mocha|ava|tap|karma|jasmine|cypress run|playwright test"
    r"|(react-scripts|craco|react-app-rewired|ng|vue-cli-service) test\S*|(node|tsx) .*--test"
)
_CHECKERS = (
    r"eslint|prettier|stylelint|biome|oxlint|xo|standard|knip|size-limit|(vue-)?tsc .*--noEmit|svelte-check"
)
_BUILDERS = (
    r"tsc|vue-tsc|babel|rollup|webpack|esbuild|tsup|swc|unbuild|parcel|postcss|sass|tailwindcss|gulp|grunt|rimraf"
    r"|(vite|next|nuxt|nuxi|astro|ng|react-scripts|craco|vue-cli-service|rspack) build"
)


def _plain(command: Command) -> Command:
    """In the folder that its options name; and `yarn jest` is `jest`."""
    if not re.fullmatch(_MANAGERS, command.program):
        return command
    folder, words = command.path("/".join(command.values(*_FOLDER_OPTIONS))), [command.program]
    for before, word in zip(command.words, command.words[1:], strict=False):
        if before not in _FOLDER_OPTIONS and word.partition("=")[0] not in _FOLDER_OPTIONS:
            words.append(word)
    return Command(tuple(words), folder)


def _scripts(
    command: Command, files: Mapping[str, bytes], variables: Mapping[str, str]
) -> Sequence[Script] | None:
    """A package script, between its `pre` and `post` scripts."""
    places = (join(folder, "package.json") for folder in folders_above(command.path("package.json")))
    path = next(filter(files.__contains__, places), "")
    try:
        scripts = mapping(json.loads(file_text(files, path)), "scripts")
    except (ValueError, RecursionError):
        return None
    folder = path.rpartition("/")[0]
    words = [word for word in command.words[1:] if word not in ("run", "run-script", "-s", "--silent", "--")]
    if command.program in ("run-s", "run-p", "npm-run-all"):
        return [Script(f"npm run {shlex.quote(word)}", path, folder) for word in words if word in scripts]
    if not (words and re.fullmatch(_MANAGERS, command.program)) or re.fullmatch(_OWN_VERBS, words[0]):
        return None
    name, programs = "test" if words[0] == "t" else words[0], join(folder, "node_modules/.bin")
    if name not in scripts:
        is_program = re.match(rf"({_TEST_RUNNERS}|{_CHECKERS}|{_BUILDERS})( |$)", " ".join(words))
        return [Script(shlex.join(words), path, command.folder, programs=programs)] if is_program else None
    lines = {each: text(scripts.get(each)) for each in (f"pre{name}", name, f"post{name}")}
    lines[name] += f" {shlex.join(words[1:])}"
    return [
        Script(line, f"{path}, script {each}", folder, {}, each, programs) for each, line in lines.items()
    ]


def _runs(command: Command, content: bytes) -> bool:
    return (command.program in ("playwright", "cypress")) == bool(
        re.search(rb"@playwright/test|\bcy\.", content)
    )


RULES = Rules(
    tool="node",
    images="node|(javascript|typescript)-node",
    endings=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    manifests={"package.json": "javascript"},
    programs=(
        rf"{_MANAGERS}|node|tsx|ts-node|corepack|nvm|lerna|turbo|nx|run-[sp]|npm-run-all|prisma|knex|vite|next"
        rf"|{_TEST_RUNNERS}|{_CHECKERS}|{_BUILDERS}"
    ),
    launchers=(
        r"(npx|bunx|(npm|pnpm|yarn) (exec|dlx))( -\S*)*|(nyc|c8)( -\S+)*(?! report)|dotenv( -\w \S+)* --"
    ),
    purposes={
        rf"({_MANAGERS}|lerna) (\S+ )?publish": Purpose.REMOTE,
        rf"yarn( -\S+( \d+)?)*$|({_MANAGERS})( -\S+)* ({_OWN_VERBS})": Purpose.INSTALL,
        r"corepack|nvm|lerna bootstrap": Purpose.INSTALL,
        rf"{_CHECKERS}|({_MANAGERS}) (ls|list|audit|outdated|pack|why)": Purpose.CHECK,
        _TEST_RUNNERS: Purpose.TEST,
        rf"{_BUILDERS}|({_MANAGERS}|lerna|turbo|nx) .*\bbuild\S*|node \S*build\S*": Purpose.BUILD,
    },
    plain=_plain,
    expand=_scripts,
    runs=_runs,
    builds_for=lambda command: command.program != "playwright",
    managed_variables=(
        r"(?i:npm_config_\w+)|(YARN|PNPM|COREPACK|NPM|TURBO|NX|CYPRESS|HUSKY|PUPPETEER)\w*"
        r"|NODE_(?!ENV|OPTIONS)\w+"
    ),
)
