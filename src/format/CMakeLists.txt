find_package(absl REQUIRED)
find_package(Snappy REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libdeflate libzstd liblz4 libbrotlidec)

rubato_layer(USES spi LINKS Snappy::snappy PkgConfig::codecs absl::time)
