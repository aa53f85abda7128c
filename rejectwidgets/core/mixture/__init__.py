"""Class-wise mixtures of labelled prototypes: densities, objectives and training.

Arrays have a column for each case, since sums over classes or components then run along
contiguous memory. In shapes, n counts cases, d features, K classes and M prototypes.
"""
