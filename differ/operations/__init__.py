"""What a person can do, written once for the command line and the dashboard."""
