rubato_layer(USES function)
