#pragma once

#include "catalog/catalog_properties.h"
#include "spi/connector.h"

namespace rubato {

std::unique_ptr<Connector> makePostgresqlConnector(const CatalogProperties& properties);
std::unique_ptr<Connector> makeMysqlConnector(const CatalogProperties& properties);

}  // namespace rubato
