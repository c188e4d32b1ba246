rubato_layer(USES catalog)
