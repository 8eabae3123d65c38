"""Samples that are read a block at a time, as often as needed: arrays, files and Dask arrays."""
