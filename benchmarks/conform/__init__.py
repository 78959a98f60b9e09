"""Tell whether an implementation computes DBCV as defined, and if not, where it departs.

`probes` holds a few small inputs for each convention; `verdict` scores them and explains.
"""
