"""Puts each source row beside the target row that it stands for, and ties together the records that belong so."""
