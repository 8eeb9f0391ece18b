"""The tools that Differ is compared with, each used as someone who knows it well would."""
