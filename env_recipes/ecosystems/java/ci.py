"""What Maven and Gradle do in a CI job."""

from env_recipes.ci.rules import Purpose, Rules

MAVEN, GRADLE = r"mvn[wd]?", r"gradlew?"

RULES = Rules(
    tool="java",
    images="openjdk|eclipse-temurin|amazoncorretto|java",
    endings=(".java", ".kt", ".groovy"),
    manifests={"pom.xml": "java"}
    | dict.fromkeys(("settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"), "gradle"),
    programs=rf"{MAVEN}|{GRADLE}|java",
    purposes={
        rf"{MAVEN} .*\b(deploy|release:\w+)|{GRADLE} .*\bpublish(?!ToMavenLocal)\w*": Purpose.REMOTE,
        r".* (-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|(-x|--exclude-task) test)": Purpose.BUILD,
        rf"{MAVEN} (.* )?(test|verify|package|install|integration-test)": Purpose.TEST,
        rf"{GRADLE} (.*[ :])?(build|check|\w*[tT]ests?)": Purpose.TEST,
        rf"{MAVEN} (.* )?(compile|test-compile)": Purpose.BUILD,
        rf"{GRADLE} (.*[ :])?(assemble|classes|\w*[jJ]ar)": Purpose.BUILD,
        rf"{MAVEN} .*(flyway|liquibase):\w+|{GRADLE} .*(flywayMigrate|bootRun)|java|.*spring-boot:run": (
            Purpose.PREPARE
        ),
        r"\S+": Purpose.INSTALL,
    },
    preferred=MAVEN,  # Gradle's plug-ins come from one more host.
    managed_variables=r"(MAVEN|MVNW?|GRADLE|JAVA|JDK|DEVELOCITY|_JAVA)_\w+",
)
