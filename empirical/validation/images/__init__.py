"""The verdict on images, which become tables: of pixels, of statistics, and of features.

`sources` opens each side, and one pass over it makes a `survey`. The `views` and `checks` here join
those for any table, and `validator` hands them to the same gap, diagnosis and report.
"""
