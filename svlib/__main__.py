"""``python -m svlib`` is the ``svlib`` command."""

from svlib.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
