"""Games over boxes and simplices."""
