# A task for fixmill. Add it with `fixmill import yaml THIS_FILE`, and prove it with `fixmill validate`.
# One file can hold several tasks, with a line of --- between them.

# Permanent. Without it, the file's name is the id.
# id: slugs

# All that the agent is told.
statement: |
  `slug(title)` in `slugs.py` should give a title's words in lower case, joined by single hyphens.
  It leaves punctuation in, and doubles the hyphen where there are two spaces:
  "Hello,  World!" gives "hello,--world!" where "hello-world" is wanted.

# What the agent starts with. `path: {from: FILE_OR_FOLDER}` copies from beside this file.
files:
  slugs.py: |
    def slug(title):
        return title.lower().replace(" ", "-")
  LICENSE: |
    Do as you like.

# To start from a commit of the bench's repository; `files` are then laid over it.
# commit: v2.1.0

# Laid over the agent's work before grading. The agent never sees them.
hidden_files:
  test_slugs.py: |
    from slugs import slug


    def test_punctuation_goes():
        assert slug("Hello, World!") == "hello-world"


    def test_spaces_make_one_hyphen():
        assert slug("  one   two ") == "one-two"

# What grades it: files of tests, run as in a mined task, ...
tests: [test_slugs.py]
# ... or else a shell command that exits with 0 for a pass, and what to install for it.
# command: python -c 'import slugs; assert slugs.slug("A, b") == "a-b"'
# install: python -m venv .venv && .venv/bin/pip install requests

# Changing one of these fails the attempt. Paths, or gitignore patterns.
unchanged: [LICENSE]

# Programs from conda-forge. Where one cannot be had, attempts are `skipped`.
tools: [python=3.12]

tags: [example]

# A correct answer, as whole files; `path: null` deletes one. The task must fail without it and pass with it.
solution:
  slugs.py: |
    import re


    def slug(title):
        return "-".join(re.findall(r"[a-z0-9]+", title.lower()))
