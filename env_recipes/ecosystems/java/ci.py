"""What Maven and Gradle do in a CI job."""

from env_recipes.ci.rules import Purpose, Rules

_MAVEN, _GRADLE = r"mvn[wd]?", r"gradlew?"

RULES = Rules(
    tool="java",
    images="openjdk|eclipse-temurin|amazoncorretto|java",
    endings=(".java", ".kt", ".groovy"),
    manifests={"pom.xml": "java"}
    | dict.fromkeys(("settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"), "gradle"),
    programs=rf"{_MAVEN}|{_GRADLE}|java",
    purposes={
        rf"{_MAVEN} .*\b(deploy|release:\w+)|{_GRADLE} .*\bpublish(?!ToMavenLocal)\w*": Purpose.REMOTE,
        r".* (-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|(-x|--exclude-task) test)": Purpose.BUILD,
        rf"{_MAVEN} (.* )?(test|verify|package|install|integration-test)": Purpose.TEST,
        rf"{_GRADLE} (.*[ :])?(build|check|\w*[tT]ests?)": Purpose.TEST,
        rf"{_MAVEN} (.* )?(compile|test-compile)": Purpose.BUILD,
        rf"{_GRADLE} (.*[ :])?(assemble|classes|\w*[jJ]ar)": Purpose.BUILD,
        rf"{_MAVEN} .*(flyway|liquibase):\w+|{_GRADLE} .*(flywayMigrate|bootRun)|java|.*spring-boot:run": (
            Purpose.PREPARE
        ),
        r"\S+": Purpose.INSTALL,
    },
    preferred=_MAVEN,  # Gradle's plug-ins come from one more host.
    managed_variables=r"(MAVEN|MVNW?|GRADLE|JAVA|JDK|DEVELOCITY|_JAVA)_\w+",
)
