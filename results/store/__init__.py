"""results.db and the evidence beside it. `ledger.py` writes the rows; `views.py` says which count."""
