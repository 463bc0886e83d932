"""The commands that make a Maven environment."""

import json
import shlex
from collections.abc import Iterator

from env_recipes.ecosystems.compiled.projects import SKELETON, UNPACK_SKELETON, skeleton
from env_recipes.ecosystems.files import inside, join
from env_recipes.ecosystems.java.habits import bypass_wrapper, compose_variables
from env_recipes.ecosystems.java.jdks import QUICK_START, java_home
from env_recipes.ecosystems.java.runner import Surefire
from env_recipes.recipe import Environment, Steps
from env_recipes.sandboxes.base import JOB, PROJECT, SHARED, TOOLS

_REPOSITORY = f"{SHARED}/repository"
_ALWAYS = f"-B -Dmaven.ext.class.path={SHARED}/extension -Djacoco.skip=true"

_SET_UP = f"""
{UNPACK_SKELETON}
cd {JOB}
export JAVA_TOOL_OPTIONS='{QUICK_START}'
mkdir -p {SHARED}/extension/META-INF/sisu {SHARED}/listeners/META-INF/services {_REPOSITORY} /tmp/network
javac -proc:none -cp '{TOOLS}/opt/maven/lib/*' -d {SHARED}/extension Extension.java Records.java
echo fixmill.Extension >{SHARED}/extension/META-INF/sisu/javax.inject.Named
javac -d /tmp/network Network.java
java -cp /tmp/network fixmill.Network /tmp/network
export MAVEN_OPTS="$(cat /tmp/network/options)"
export MAVEN_ARGS='{_ALWAYS} -ntp -s /tmp/network/settings.xml -Dmaven.repo.local={_REPOSITORY}'
"""
# Without the project's code, a plug-in may well fail. Only a failure to download is an error.
_CHECK_DOWNLOADS = """
if grep -E '^.ERROR.*(Could not (transfer|resolve)|could not be resolved|not read|Non-resolvable)' /tmp/log
then exit 1; fi
grep -q 'BUILD [SF]' /tmp/log || { tail -n 40 /tmp/log; exit 1; }
"""
_FINISH = f"""
cd {JOB}
jars() {{ find {_REPOSITORY} -name "$1" | sort -V | tr '\\n' :; }}
if [ -n "$(jars 'junit-platform-launcher-*.jar')" ]; then
    javac -proc:none -nowarn -cp "$(jars 'junit-platform-*.jar')$(jars 'apiguardian-*.jar')" \\
        -d {SHARED}/listeners PlatformListener.java Records.java
    echo fixmill.PlatformListener \\
        >{SHARED}/listeners/META-INF/services/org.junit.platform.launcher.TestExecutionListener
fi
if [ -n "$(jars 'junit-4*.jar')" ]; then
    javac -proc:none -cp "$(jars 'junit-4*.jar')" -d {SHARED}/listeners JUnit4Listener.java Records.java
fi
# These say where each file came from, which Maven would hold against it offline.
find {_REPOSITORY} \\( -name _remote.repositories -o -name '*.lastUpdated' -o -name 'resolver-status.*' \\) \\
    -delete
"""


def java_steps(environment: Environment) -> Steps:
    surefire = Surefire(**json.loads(environment.options["build"]))
    repositories = f"-Dmaven.repo.local={PROJECT}/repository -Dmaven.repo.local.tail={_REPOSITORY}"
    goal = "test-compile" if surefire.goal == "test" else f"{surefire.goal} -DskipTests"
    enter = f"cd {shlex.quote(environment.root or '.')}{bypass_wrapper('mvnw', 'mvn')}"
    return Steps(
        install="\n".join(_install(environment, surefire)),
        install_files=inside("java") | skeleton(environment.locks),
        build=f"{enter}mvn {surefire.projects(surefire.only)} {goal}",
        build_files={},
        build_inputs=(),
        variables={
            "JAVA_HOME": java_home(environment),
            "MAVEN_OPTS": QUICK_START,
            "MAVEN_ARGS": f"{_ALWAYS} -o {repositories} {environment.options.get('arguments', '')}".strip(),
            **compose_variables(environment),
        },
        runner=surefire,
    )


def _install(environment: Environment, surefire: Surefire) -> Iterator[str]:
    yield f"export JAVA_HOME={java_home(environment)}{_SET_UP}"
    goals = (
        f"{environment.options.get('arguments', '')} {surefire.projects(surefire.only)} clean {surefire.goal}"
    )
    for side in ("fix", "base"):
        if join(side, join(environment.root, "pom.xml")) in environment.locks:
            yield f"cd {shlex.quote(join(f'{SKELETON}/{side}', environment.root))}"
            if "all_plugins" in environment.options:
                yield "mvn -q --fail-never dependency:go-offline || true"
            yield f"mvn --fail-never -Dfixmill.rehearsal {goals} >/tmp/log 2>&1 || true{_CHECK_DOWNLOADS}"
    yield _FINISH
