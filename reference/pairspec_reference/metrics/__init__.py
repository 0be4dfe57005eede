"""One file per metric, each with the same shape: definition, parameters, laws, bound.

In a formula, the weight wᵢ of a column is 1 unless the parameter `w` says otherwise. The size
|A| of a set is the summed weight of its members.
"""
