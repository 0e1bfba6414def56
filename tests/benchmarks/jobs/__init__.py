"""The jobs of the manual's guides, on generated data of any size.

Each module has `write(folder, scale)`, which writes the files; `GUIDE_SCALE`, the scale of the
guide's examples; and `STEPS`, the arguments of each command of the job.
"""
