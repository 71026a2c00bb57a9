import os

# The tests run in parallel processes, which BLAS's own threads would only slow down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
