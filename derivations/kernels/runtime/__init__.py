"""What generated source calls, as `rt`. No function here changes its arguments, or returns a view of one."""

from derivations.kernels.runtime.blockwise import TOO_MANY, Total, blocks, dot, needs_converting, total
from derivations.kernels.runtime.elementary import (
    finite,
    log1mexp,
    polynomial,
    root,
    sign_power,
    unless_zero,
    where,
)
from derivations.kernels.runtime.indexing import (
    best,
    checked,
    checked_window,
    clipped,
    flattened,
    running,
    whole,
)
from derivations.kernels.runtime.linear_algebra import (
    induced_norm,
    is_definite,
    joined,
    kron,
    least_squares,
    matrix_exp,
    matrix_power,
)
from derivations.kernels.runtime.logs import (
    log1p,
    log_gamma,
    sum_log,
    sum_log1p,
    sum_xlog1py,
    sum_xlogy,
    xlog1py,
    xlogy,
)
from derivations.kernels.runtime.special import (
    binomial,
    double_factorial,
    log_binomial,
    log_erfc,
    lower_gamma,
    polygamma,
)

__all__ = [
    "TOO_MANY", "Total", "best", "binomial", "blocks", "checked", "checked_window", "clipped", "dot",
    "double_factorial", "finite", "flattened", "induced_norm", "is_definite", "joined", "kron",
    "least_squares", "log1mexp", "log1p", "log_binomial", "log_erfc", "log_gamma", "lower_gamma",
    "matrix_exp", "matrix_power", "needs_converting", "polygamma", "polynomial", "root", "running",
    "sign_power", "sum_log",
    "sum_log1p", "sum_xlog1py", "sum_xlogy", "total", "unless_zero", "where", "whole", "xlog1py", "xlogy",
]  # fmt: skip
