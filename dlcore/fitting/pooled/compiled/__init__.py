"""The kernel that chooses a whole screen's edges, in a quadratic model of the loss.

Every parameter moves the covariance by u vᵀ + v uᵀ. `gram` holds the products of all such vectors
under the precision, with the hidden causes projected out. They come in families of p:

0 to p       what the measurements do when a variable is pushed by one unit
p to 2 p     their covariance with a variable, and how hits move it
2 p to 3 p   the unit vector of a measurement, if errors are fitted
"""
