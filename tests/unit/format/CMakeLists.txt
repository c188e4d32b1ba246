# The formats' own libraries write the tests' files and serve as oracles.
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
# Its CMake package asks for the headers of its own dependencies, which tests do not need.
find_library(ORC_LIBRARY orc REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Snappy REQUIRED)

target_link_libraries(format_test PRIVATE Arrow::arrow_shared Parquet::parquet_shared ${ORC_LIBRARY}
                                          ZLIB::ZLIB Snappy::snappy)
set_source_files_properties(orc_oracle.cpp TARGET_DIRECTORY format_test
                            PROPERTIES COMPILE_DEFINITIONS RUBATO_ZONEINFO="${ZONEINFO}")
