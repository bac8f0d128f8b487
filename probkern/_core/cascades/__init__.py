"""What seed sets reach in live-edge samples of a graph.

`arc_hash` decides which arcs are live, and `sir` does so for that model. `breadth_first` follows a
few sets through one sample, and `many_samples` follows small cascades through a block of samples.
`many_sets` lists each sample once, as a `live_graph`, and follows its sets together: by an
`event_queue`, by strong `components`, or by preorder `intervals`. `earliest_first` follows SIR up to
a time limit. `reverse` searches backward, `moments` sums sizes, and `one_step` serves the closed form.
"""

# Python acts on Ctrl-C only between compiled calls. So a function that could run long takes the
# place at which to start, and returns the place it has come to once it has done about this many
# steps, of 1 to 100 ns each. It leaves its scratch arrays fit for the next call.
WORK_PER_CALL = 2**22
NO_LIMIT = 2**62  # on the steps of a cascade
