rubato_layer(USES sql spi)
