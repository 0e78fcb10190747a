"""The ``svlib`` command: argument parsing and printing."""
