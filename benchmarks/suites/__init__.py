"""A suite is a module with `CASES`, `QUICK_CASES` and `run(case, options)`, which yields rows."""
