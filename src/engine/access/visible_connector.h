#pragma once

#include "catalog/access/access_rules.h"
#include "spi/connector.h"

namespace rubato {

// What one user's listings show of a catalog. It borrows `whole` and `rules`, and opens no tables but those
// of information_schema.
std::unique_ptr<Connector> makeVisibleConnector(Connector& whole, std::string catalog,
                                                const AccessRules& rules, std::string user);

}  // namespace rubato
