"""Results as text, HTML and pictures, and models as SQL."""
