"""The textbook's results in plain NumPy, written from the mathematics, to hold the kernels against."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
