"""One reader for each file format, and the steps that they share.

A reader takes bytes, never a path, and appends to `notes` whatever it guesses or skips. Its errors
are clauses ("it has no rows: ...") that `read_table` completes with the file's name.

Delimited text and workbooks go bytes -> `Grid` -> `layout` (where is the table?) -> `columns`
(what does each column hold?).
"""
