"""What a reduced case becomes: a lit test, a bug report, a script, and HTML."""
