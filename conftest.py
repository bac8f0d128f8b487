import os

os.environ.setdefault("MPLBACKEND", "Agg")  # plots in the manual and the tests open no window
# Tests run in a process for each core, where BLAS's own threads would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
