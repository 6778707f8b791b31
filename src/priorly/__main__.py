"""`python -m priorly`."""

from priorly.cli import main

main()
