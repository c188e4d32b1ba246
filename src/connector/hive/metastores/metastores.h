#pragma once

#include <memory>

#include "catalog/catalog_properties.h"
#include "connector/hive/metastore.h"
#include "storage/file_system.h"

// Neither contacts anything until it is used.
namespace rubato::hive {

// Trino's file metastore, in hive.metastore.catalog.dir.
std::unique_ptr<Metastore> makeFileMetastore(const CatalogProperties& properties, FileSystemPtr files);
// A Hive Metastore, at one of hive.metastore.uri.
std::unique_ptr<Metastore> makeThriftMetastore(const CatalogProperties& properties);

}  // namespace rubato::hive
