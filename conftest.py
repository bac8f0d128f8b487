import os

os.environ.setdefault("MPLBACKEND", "Agg")  # plots in the manual and the tests open no window
