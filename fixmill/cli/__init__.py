"""The command line.

A module in `commands/` reads its options. If the command has several steps, a module in `flows/` takes them.
A stage does the work, and a module in `views/` prints the result.
"""
