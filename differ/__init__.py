"""Differ: keeps a scheduling database current with a student information system."""
