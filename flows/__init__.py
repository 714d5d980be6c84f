"""One short Prefect flow a file."""
