pkg_check_modules(thrift REQUIRED IMPORTED_TARGET thrift)

rubato_layer(USES binder exec format LINKS PkgConfig::thrift)
