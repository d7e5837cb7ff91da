"""Learning on a live device, one reading at a time."""
