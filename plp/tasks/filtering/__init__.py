"""Filtering: the answers about now, from observations that come one step at a time.

A step is compiled once, and carries forward the joint distribution of the atoms that later steps
read (Vlasselaer, Meert, Van den Broeck and De Raedt, 2016).
"""
