"""Tasks that were not mined: written by hand, or taken from a public set."""
