find_package(CLI11 REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

rubato_layer(USES server LINKS CLI11::CLI11 PkgConfig::libedit PkgConfig::utf8proc)

add_executable(rubato main.cpp)
target_link_libraries(rubato PRIVATE rubato_cli)
