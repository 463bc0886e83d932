"""The figures as sentences, tables and checks, which the terminal, the pages and the exports share."""
