pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libdeflate libzstd liblz4 libbrotlidec)
find_package(Arrow REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)

rubato_layer(USES spi storage LINKS PkgConfig::codecs ${ICONV_LIBRARY})
rubato_module(format csv text/modules/csv.cpp Arrow::arrow_shared)
rubato_module(format decompress text/modules/decompress.cpp Arrow::arrow_shared)

# The writers' modules, which lie beside the programs and are loaded when needed.
find_package(Parquet REQUIRED)
# Its CMake package asks for the headers of its own dependencies.
find_library(ORC_LIBRARY orc REQUIRED)
foreach(format orc parquet)
  add_library(rubato_write_${format} MODULE write/modules/${format}/main.cpp)
  set_target_properties(rubato_write_${format} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_include_directories(rubato_write_${format} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(rubato_write_${format} PRIVATE fmt::fmt)
  target_link_options(rubato_write_${format} PRIVATE LINKER:--no-undefined)
  add_dependencies(rubato_format rubato_write_${format})
endforeach()
target_link_libraries(rubato_write_orc PRIVATE ${ORC_LIBRARY})
target_link_libraries(rubato_write_parquet PRIVATE Parquet::parquet_shared)
set_source_files_properties(write/file_writer.cpp PROPERTIES COMPILE_DEFINITIONS RUBATO_ZONEINFO="${ZONEINFO}")
