"""The stages of the flow, each run on a bench: init, mine, validate, review, run and grade.

None of them prints or asks. They tell a `Progress` how far they have come.
"""
