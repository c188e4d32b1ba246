pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

rubato_layer(USES base LINKS PkgConfig::utf8proc)
