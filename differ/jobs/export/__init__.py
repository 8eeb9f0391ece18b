"""The `export` job, and the spreadsheet writers that other exports share."""
