"""Runs jobs: firing, delivery, execution and recovery. Only `queue` knows DBOS."""
