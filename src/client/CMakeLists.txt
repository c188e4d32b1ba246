# Only the header: http_loop.cpp loads the library when it is needed.
pkg_check_modules(libcurl REQUIRED libcurl)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

rubato_layer(USES catalog LINKS PkgConfig::zstd)
