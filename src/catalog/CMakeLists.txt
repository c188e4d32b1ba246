rubato_layer(USES sql function)
