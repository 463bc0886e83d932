"""Send jobs to a Dask cluster. The bench, the keys and the gateway stay on the machine that sends them."""
