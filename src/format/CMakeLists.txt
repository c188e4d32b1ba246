pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libdeflate libzstd liblz4 libbrotlidec)

rubato_layer(USES spi storage LINKS PkgConfig::codecs)
