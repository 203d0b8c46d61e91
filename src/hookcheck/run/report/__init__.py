"""The report of a whole `pytest --hookcheck`: one HTML page, or a summary in Markdown."""
