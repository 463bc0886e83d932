"""results.db and the evidence beside it. `writer.py` writes the rows; `views.py` says which count."""
