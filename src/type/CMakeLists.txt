rubato_layer(USES base)
