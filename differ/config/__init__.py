"""Reads a site: YAML and XML into one tree with positions, then into typed models."""
