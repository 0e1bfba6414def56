"""Graphical models: each format's reader gives a `Network`, which `clauses` makes a program."""
