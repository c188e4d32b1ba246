# Only the header: database.cpp loads the library when it is needed.
pkg_check_modules(sqlite3 REQUIRED sqlite3)

rubato_layer(USES base)
