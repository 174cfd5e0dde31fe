"""Models with a vector of parameters: regressions, the multivariate Gaussian, and counts of categories."""
