"""Every setting, one group a file."""
