"""Questions put to a fitted model. The answers are plain data."""
