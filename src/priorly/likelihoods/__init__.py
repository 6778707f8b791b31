"""One file a family: how to summarise its columns, then estimate, score, split and sample its likelihood."""
