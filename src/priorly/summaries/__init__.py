"""Small, mergeable summaries of labelled rows: all that any model remembers."""
