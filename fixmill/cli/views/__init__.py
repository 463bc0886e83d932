"""What commands print, for people and as JSON. Nothing here does any work on a bench."""
