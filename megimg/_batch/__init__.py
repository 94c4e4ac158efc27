"""Running a pipeline over many files."""
