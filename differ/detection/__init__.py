"""The differencer: decides how much each tick has to look at, and hands what changed to the importer."""
