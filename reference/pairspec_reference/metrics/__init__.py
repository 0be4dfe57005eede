"""One file per metric, each with the same shape: definition, parameters, laws, bound."""
