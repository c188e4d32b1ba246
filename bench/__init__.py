"""Times Rubato against DuckDB and ClickHouse on the same files. Run it as ./dev bench."""
