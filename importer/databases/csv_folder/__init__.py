"""A folder of CSV files as a read-only database."""

from importer.databases.csv_folder.database import CsvFolder

__all__ = ["CsvFolder"]
