"""The parts of AutoBayes: small generative models whose weighted product is its likelihood."""
