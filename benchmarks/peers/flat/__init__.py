"""The peers that sync the flat table."""
