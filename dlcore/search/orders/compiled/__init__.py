"""The kernels of the search. Layouts are those of `dlcore.fitting.variances.compiled`."""
