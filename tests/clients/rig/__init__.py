"""Runs real agent clients offline, with a script in place of their model."""
