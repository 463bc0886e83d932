"""The commands that make a Gradle environment."""

import json
import shlex
from collections.abc import Iterator

from env_recipes.ecosystems.compiled.projects import SKELETON, UNPACK_SKELETON, skeleton
from env_recipes.ecosystems.files import inside, join
from env_recipes.ecosystems.gradle.runner import GradleTests
from env_recipes.ecosystems.java.habits import bypass_wrapper, compose_variables
from env_recipes.ecosystems.java.jdks import QUICK_START, java_home
from env_recipes.recipe import Environment, Steps
from env_recipes.sandboxes.base import JOB, PROJECT, SHARED, WORKSPACE

_DOWNLOADED, _HOME = f"{SHARED}/gradle", f"{PROJECT}/gradle"
# These, in Gradle's home, come before the project's own.
_PROPERTIES = {
    "org.gradle.caching": "false",
    "org.gradle.configuration-cache": "false",
    "org.gradle.unsafe.configuration-cache": "false",
    "org.gradle.unsafe.isolated-projects": "false",
    "org.gradle.configureondemand": "false",
    "org.gradle.parallel": "false",
    "org.gradle.vfs.watch": "false",
    "org.gradle.console": "plain",
    "org.gradle.welcome": "never",
    "org.gradle.warning.mode": "none",
    "org.gradle.cache.cleanup": "false",
    # Another release of Gradle needs other files than the project has checksums for.
    "org.gradle.dependency.verification": "off",
    "org.gradle.java.installations.auto-download": "false",
    "org.gradle.java.installations.auto-detect": "false",
    "kotlin.compiler.execution.strategy": "in-process",
    "kotlin.jvm.target.validation.mode": "warning",
}

_SET_UP = f"""
{UNPACK_SKELETON}
cd {JOB}
export GRADLE_USER_HOME={_DOWNLOADED} JAVA_TOOL_OPTIONS='{QUICK_START}'
mkdir -p {_DOWNLOADED}/init.d {_DOWNLOADED}/recorder /tmp/network
javac -d {_DOWNLOADED}/recorder Network.java Records.java
java -cp {_DOWNLOADED}/recorder fixmill.Network /tmp/network
JAVA_TOOL_OPTIONS=$(cat /tmp/network/options)
cp sandbox.gradle grading.gradle {_DOWNLOADED}/init.d
cat gradle.properties /tmp/network/gradle.properties >{_DOWNLOADED}/gradle.properties
# Gradle files each download under its repository's address, so that must be the same offline.
printf %s "$MAVEN_MIRROR_URL" | sed 's|://[^/]*@|://|' >{_DOWNLOADED}/mirror
"""
# Gradle keeps to itself why it did not find a plug-in, and says only where it looked.
_DOWNLOAD = rf"""
download() {{
    cd "$1"
    {{ gradle --no-daemon --continue -I {JOB}/download.gradle -Dfixmill.only="$only" -Dfixmill.side="$2" \
        fixmillDownload 2>&1 || : >/tmp/failed; }} | tee /tmp/log
    [ -e /tmp/failed ] || return 0
    host=$(sed -nE 's|^ +[^ ]*\(https?://([^/)]+).*|\1|p' /tmp/log | tail -n 1)
    if grep -q 'Gradle Central Plugin Repository' /tmp/log; then host=plugins.gradle.org; fi
    sed -nE -e "s|.*could not resolve plugin artifact '([^:]+):.*|\1 (a plug-in) ${{host:-Maven-Central}}|p" \
        -e "s#.*Could not (GET|HEAD) 'https?://([^/]+)/.*/([^/']+)'.*#\3 \2#p" /tmp/log |
        sed -E 's/(.*) (.*)/The dependency \1 could not be fetched from \2./; q'
    exit 1
}}
commit() {{ git init -q && git add -A && git -c user.name=- -c user.email=-@- commit -qm Build; }}
"""
# What Gradle compiled from the fix's scripts is not for an agent to find.
_FORGET_THE_FIX = f"""
find {_DOWNLOADED}/caches -mindepth 1 -maxdepth 1 ! -name modules-2 -exec rm -rf {{}} +
"""
_FINISH = f"""
cd {_DOWNLOADED}
find . -mindepth 1 -maxdepth 1 ! -name caches ! -name init.d ! -name recorder ! -name mirror \\
    ! -name for-tests -exec rm -rf {{}} +
cp {JOB}/gradle.properties .
mkdir -p caches/modules-2 && rm -f caches/modules-2/*.lock caches/modules-2/gc.properties
"""
# Gradle writes all over its home, so each commit has its own. The downloads are its read-only cache.
_MAKE_HOME = f"""
if [ ! -d {_HOME} ]; then
    mkdir {_HOME}
    tar -cC {_DOWNLOADED} --exclude=modules-2 caches init.d gradle.properties | tar -xC {_HOME}
fi
"""
# These have no read-only cache. A link would not do for the rest: Kotlin 2 finds no class behind one.
_OLDEST_RELEASES = ("gradle=5.", "gradle=6.1.")
_LINK_DOWNLOADS = f"""
tar -cC {_DOWNLOADED} --exclude=files-2.1 caches/modules-2 | tar -xC {_HOME}
ln -sfn {_DOWNLOADED}/caches/modules-2/files-2.1 {_HOME}/caches/modules-2/files-2.1
"""


def gradle_steps(environment: Environment) -> Steps:
    tests = GradleTests(**json.loads(environment.options["build"]))
    folders = (shlex.quote(join(WORKSPACE, module)) for module in tests.only or [environment.root])
    enter = f"cd {shlex.quote(environment.root or '.')}{bypass_wrapper('gradlew', 'gradle')}"
    compiles = (f"gradle --no-daemon -p {folder} testClasses" for folder in folders)
    is_old = any(tool.startswith(_OLDEST_RELEASES) for tool in environment.tools)
    return Steps(
        install="\n".join(_install(environment, tests)),
        install_files={
            **inside("gradle"),
            **inside("java", "Network.java", "Records.java"),
            **skeleton(environment.locks),
            "gradle.properties": "".join(f"{line}\n" for line in _properties(environment)).encode(),
        },
        build="\n".join([_MAKE_HOME + _LINK_DOWNLOADS * is_old, enter, *compiles, f"rm -rf {_HOME}/daemon"]),
        build_files={},
        build_inputs=(),
        variables={
            "JAVA_HOME": java_home(environment),
            "GRADLE_USER_HOME": _HOME,
            "GRADLE_RO_DEP_CACHE": f"{_DOWNLOADED}/caches",
            "GRADLE_OPTS": QUICK_START,
            **compose_variables(environment),
        },
        runner=tests,
    )


def _properties(environment: Environment) -> Iterator[str]:
    for option in environment.options.get("arguments", "").split():
        yield ("systemProp." if option.startswith("-D") else "") + option[2:]
    yield from (f"{name}={value}" for name, value in _PROPERTIES.items())
    own = environment.options.get("jvm", "")
    yield f"org.gradle.jvmargs=-Xmx2g -XX:MaxMetaspaceSize=1g {QUICK_START} {own}"


def _install(environment: Environment, tests: GradleTests) -> Iterator[str]:
    def download(side: str) -> str:
        return f"download {shlex.quote(join(f'{SKELETON}/{side}', environment.root))} {SKELETON}/{side}"

    yield f"export JAVA_HOME={java_home(environment)} GRADLE_OPTS='{QUICK_START}'{_SET_UP}{_DOWNLOAD}"
    yield f"only={shlex.quote(':'.join(f'/{module}' for module in tests.only))}"
    # Many builds ask git for their version.
    yield f'for side in {SKELETON}/*; do (cd "$side" && commit); done'
    yield download("fix")
    if any(path.startswith("base/") for path in environment.locks):
        yield _FORGET_THE_FIX + download("base")
        # The base with what the fix adds for its tests may need other versions than either has.
        yield f"if grep -vxFf {SKELETON}/base.tests {SKELETON}/fix.tests >{_DOWNLOADED}/for-tests; then"
        yield f"    {download('base')}\nfi"
    yield _FINISH
