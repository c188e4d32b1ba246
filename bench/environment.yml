# What runs the benchmark and its peers. ClickHouse is the npm package in package.json.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - python-duckdb=1.5
  - pyarrow=25
  - trino-python-client
  - sqlglot
  - nodejs
