"""Java and Kotlin projects that Gradle builds."""
