"""When jobs run: pure calendar arithmetic, and the loop that fires what is due."""
