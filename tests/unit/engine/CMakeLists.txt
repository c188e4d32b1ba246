# The printer's test reads the statements of the SQL text tests.
target_sources(engine_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/sql_runner/test_file.cpp)
target_include_directories(engine_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
