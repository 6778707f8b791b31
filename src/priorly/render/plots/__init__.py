"""Pictures, each drawn on a Matplotlib `Axes` from numbers that `analysis` has worked out."""
