"""The loop that every rule and game runs in, and what it records."""
