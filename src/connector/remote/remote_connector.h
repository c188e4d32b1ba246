#pragma once

#include "connector/remote/database.h"
#include "spi/connector.h"

namespace rubato::remote {

// A catalog that reads the database, and asks it anew for every name.
std::unique_ptr<Connector> makeRemoteConnector(const CatalogProperties& properties,
                                               std::unique_ptr<Database> database);

}  // namespace rubato::remote
