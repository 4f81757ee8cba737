"""The command line: files and arguments in; text, JSON and reports out."""
