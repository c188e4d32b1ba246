# Installed only when the benchmark has to make its input.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - trino-server=434
  # Its tests hold the text of the TPC-H queries.
  - ibis-framework-core=12
