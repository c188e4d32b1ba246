rubato_layer(USES optimizer state)
