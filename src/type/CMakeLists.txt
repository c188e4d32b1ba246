find_package(absl REQUIRED)

rubato_layer(USES base LINKS absl::time)

# Not every system has the rules of the time zones.
find_path(ZONEINFO UTC PATH_SUFFIXES share/zoneinfo REQUIRED)
set_source_files_properties(time_zone.cpp PROPERTIES COMPILE_DEFINITIONS RUBATO_ZONEINFO="${ZONEINFO}")
