"""Bayes' rule over likelihoods: one recipe a model, the fitted model, and its file."""
