rubato_layer(USES learn binder optimizer exec connector)
