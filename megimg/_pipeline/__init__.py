"""`Pipeline`: steps as plain data, to run on arrays or to load files with."""
