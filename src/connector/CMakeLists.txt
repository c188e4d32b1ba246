rubato_layer(USES format)
