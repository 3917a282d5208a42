"""Computing on the workers of a Dask scheduler, which see neither the database nor its files."""
