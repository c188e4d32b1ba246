rubato_layer(USES spi LINKS hwy::hwy_contrib)
