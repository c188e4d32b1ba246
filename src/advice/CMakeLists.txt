rubato_layer(USES analysis)
