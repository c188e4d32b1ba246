rubato_layer(USES vector)
