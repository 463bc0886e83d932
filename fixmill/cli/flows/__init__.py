"""The steps of the longer commands, each under its name: plan, ask, call the stages, sum up."""
