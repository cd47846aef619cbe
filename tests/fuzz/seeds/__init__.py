"""Each module is named after a fuzz target, whose first inputs its `seeds()` yields."""

# Between a model and its side file, as in fuzz.c.
SEPARATOR = b"\n--side--\n"
