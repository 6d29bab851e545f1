import os

# Tests run side by side, and BLAS threads on small matrices only contend with each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
