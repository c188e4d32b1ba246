find_package(absl REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libdeflate libzstd liblz4 libbrotlidec)

rubato_layer(USES spi LINKS PkgConfig::codecs absl::time)

# ORC timestamps need the rules of their writer's time zone, and not every system has them.
find_path(ZONEINFO UTC PATH_SUFFIXES share/zoneinfo REQUIRED)
set_source_files_properties(orc/timestamp_reader.cpp PROPERTIES COMPILE_DEFINITIONS RUBATO_ZONEINFO="${ZONEINFO}")
