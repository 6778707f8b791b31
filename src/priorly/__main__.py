"""`python -m priorly`."""

from priorly.cli import start

start()
