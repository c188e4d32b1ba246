pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.45)

rubato_layer(USES vector LINKS PkgConfig::pcre2 PkgConfig::utf8proc)
