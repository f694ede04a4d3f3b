"""Training the expression model; docs/expression-model.md gives the commands."""
