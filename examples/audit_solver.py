"""Audit two solvers on NIST's problems: the formula that books print, and a careful SVD."""

from solvers import solve, textbook

import exactols

print(exactols.audit(textbook, solve, suite="nist"))
