pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.45)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
# Only the headers: binary/digests.cpp loads the library when it is needed.
pkg_check_modules(libcrypto REQUIRED libcrypto)

rubato_layer(USES vector LINKS hwy::hwy_contrib PkgConfig::libdeflate PkgConfig::pcre2 PkgConfig::utf8proc)
