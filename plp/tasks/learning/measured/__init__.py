"""Learning from examples that observe numbers, and the parameters of distributions.

`groups.py` grounds the examples, and `batches.py` compiles them. `emissions.py` computes the
densities that the circuits read, from the `expressions.py` of the `coefficients.py` to be learned.
`likelihood.py` is the E step, `estimators.py` the M step, and `starts.py` says where to begin.
"""
