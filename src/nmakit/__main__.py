"""`python -m nmakit`."""

from nmakit.cli import main

if __name__ == "__main__":
    main()
