rubato_layer(USES plan)
