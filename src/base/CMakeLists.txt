find_package(fmt REQUIRED GLOBAL)
find_package(mimalloc REQUIRED GLOBAL)
find_package(hwy REQUIRED GLOBAL)

find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)

rubato_layer(LINKS ${PROMETHEUS_LIBRARY} ${CMAKE_DL_LIBS})
target_link_libraries(rubato_base PUBLIC fmt::fmt mimalloc hwy::hwy)
# On x86 the kernels are built for SSE4, AVX2, and the AVX-512 of Ice Lake and Zen 4 on.
target_compile_definitions(rubato_base PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSE2|HWY_SSSE3|HWY_AVX3|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)"
  HWY_DISABLE_PCLMUL_AES)
