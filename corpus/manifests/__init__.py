"""A bench as a list of facts, which anyone who has the repository can make into the same tasks."""
