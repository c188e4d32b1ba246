rubato_layer(USES spi)
