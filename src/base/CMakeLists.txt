find_package(fmt REQUIRED GLOBAL)
find_package(mimalloc REQUIRED GLOBAL)
find_package(hwy REQUIRED GLOBAL)

rubato_layer()
target_link_libraries(rubato_base PUBLIC fmt::fmt mimalloc hwy::hwy)
# Each instruction set costs build time, so on x86 build for SSE4, AVX2 and one AVX-512 only.
target_compile_definitions(rubato_base PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSE2|HWY_SSSE3|HWY_AVX3|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)"
  HWY_DISABLE_PCLMUL_AES)
