rubato_layer(USES expr catalog)
