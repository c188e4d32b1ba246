rubato_layer(USES server)
