"""Read how a commit's own CI, Compose and script files run its tests. Nothing here runs anything."""
