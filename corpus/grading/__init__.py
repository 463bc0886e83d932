"""The one grader: what crosses over from a submission, and the runs that judge it."""
