"""The dashboard, the JSON API and the metrics: a thin front on `differ.operations`."""
