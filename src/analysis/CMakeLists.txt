rubato_layer(USES engine)
