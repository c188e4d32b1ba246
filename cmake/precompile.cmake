# rubato_precompile(VARIABLE OPTIONS flag... HEADERS header...) precompiles outside headers, and sets
# VARIABLE to the compiler options that use them. Parsing them is otherwise over half of the build.
#
# CMake's own precompiled headers lie in the build folder and name it, so no two checkouts could share
# the compiler cache. These lie in the environment whose headers they hold.
function(rubato_precompile variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;HEADERS")
  get_directory_property(options COMPILE_OPTIONS)
  string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" build_type_flags)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${${build_type_flags}}")
  list(APPEND flags -std=gnu++${CMAKE_CXX_STANDARD} ${options} -DFMT_SHARED ${arg_OPTIONS})
  list(TRANSFORM arg_HEADERS REPLACE ".+" "#include <\\0>\n")
  string(JOIN "" text "#pragma clang system_header\n" ${arg_HEADERS})

  set(history ${CMAKE_PREFIX_PATH}/conda-meta/history)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${history})
  file(SHA1 ${history} packages)
  string(SHA1 key "${flags} ${text} ${packages}")
  set(header ${CMAKE_PREFIX_PATH}/precompiled/${key}.h)
  file(LOCK ${header}.lock GUARD FUNCTION)
  if(NOT EXISTS ${header}.pch)
    file(WRITE ${header} "${text}")
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${flags} -Wno-pragma-system-header-outside-header
                            -fpch-instantiate-templates -Xclang -fno-pch-timestamp
                            -c -x c++-header ${header} -o ${header}.pch
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${variable} ${arg_OPTIONS} -include-pch ${header}.pch PARENT_SCOPE)
endfunction()

set(common_headers
  algorithm array atomic bit charconv chrono cmath cstring deque functional limits map memory mutex numeric
  optional set source_location span string string_view unordered_map unordered_set variant vector
  absl/functional/function_ref.h fmt/format.h)
rubato_precompile(RUBATO_SOURCE_OPTIONS HEADERS ${common_headers})
rubato_precompile(RUBATO_TEST_OPTIONS OPTIONS -O0 HEADERS ${common_headers} filesystem random gtest/gtest.h)
