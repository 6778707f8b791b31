"""Who runs the blocks: threads on this machine, or a cluster."""
