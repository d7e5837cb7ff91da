"""PettingZoo: the games as its parallel environments, and the rules as agents in any of those."""
