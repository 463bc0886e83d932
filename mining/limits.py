"""The most that fixmill takes from a repository. Each is checked before what it limits is loaded."""

MOST_CHANGED_FILES = 2000
MOST_CHANGED_BYTES = 50_000_000
MOST_COMPARED_LINES = 1_000_000
"""In the code files that one change touches. Comparing takes about 100 bytes for each."""
MOST_MESSAGE_BYTES = 1_000_000
"""Of a longer message, only the subject is read."""
MOST_COMMIT_BYTES = 50_000_000
"""libgit2 gives a commit's parents only after loading all of it, so no history is read past a larger one."""
MOST_FILE_BYTES = 250_000_000
MOST_CHECKOUT_BYTES = 2_000_000_000
