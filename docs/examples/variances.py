"""Two faulty tries at the variance of a sample, for docs/testing-code.md."""


def corrected(x):
    return ((x - x.mean()) ** 2).sum() / (len(x) - 1)


def one_pass(x):
    return (x @ x) / len(x) - x.mean() ** 2
