"""How players learn. A rule sees its own feedback and nothing else."""
