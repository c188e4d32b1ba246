find_package(Arrow REQUIRED)
# The AWS library comes with Arrow. Its CMake package wants all of its own dependencies' packages.
find_library(AWS_S3_LIBRARY aws-cpp-sdk-s3 REQUIRED)
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_CRT_LIBRARY aws-crt-cpp REQUIRED)

rubato_layer(USES catalog)
rubato_module(storage s3 modules/s3.cpp ${AWS_S3_LIBRARY} ${AWS_CORE_LIBRARY} ${AWS_CRT_LIBRARY})
rubato_module(storage hdfs modules/hdfs.cpp Arrow::arrow_shared)
