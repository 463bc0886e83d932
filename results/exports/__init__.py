"""Write results and tasks in other tools' formats. `registry.py` lists them."""
