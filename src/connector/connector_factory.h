#pragma once

#include <memory>
#include <string_view>

#include "catalog/catalog_properties.h"
#include "spi/connector.h"

namespace rubato {

bool isKnownConnector(std::string_view name);
// Makes the connector that `connector.name` names, without contacting any server. Throws
// CONFIGURATION_INVALID for a wrong property, or one that the connector did not read.
std::unique_ptr<Connector> makeConnector(const CatalogProperties& properties);

}  // namespace rubato
