"""The peers that sync sections with their meetings and instructors."""
