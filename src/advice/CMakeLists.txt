find_library(KAFKA_LIBRARY rdkafka REQUIRED)

rubato_layer(USES analysis)
rubato_module(advice kafka modules/kafka.cpp ${KAFKA_LIBRARY})
