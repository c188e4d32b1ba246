rubato_layer(USES binder optimizer exec connector)
