"""``python -m megimg``: the command line."""

# The package is installed from cli/, where a type checker does not look for it.
from megimg.cli.main import main  # type: ignore[import-not-found, unused-ignore]

if __name__ == "__main__":
    main(prog_name="megimg")
