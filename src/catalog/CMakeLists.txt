rubato_layer(USES type)
