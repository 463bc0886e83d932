"""Grade an attempt that writes tests, and no fix."""
