#pragma once

#include <string>

#include "connector/hive/hive_connector.h"

namespace rubato::hive {

// A catalog's settings that change how its tables are written.
struct WriteSettings {
  std::string format = "ORC";
  std::string codec = "GZIP";
  size_t maxOpenWriters = 100;
  int64_t bufferBytes = 256 << 20;
  int64_t fileBytes = 1 << 30;
  bool createsExternalTables = true;
  bool writesExternalTables = false;
  // False if INSERT is to replace or refuse the partitions that exist, which Rubato does not do.
  bool appendsOnly = true;
  bool readOnly = false;
  bool thriftMetastore = false;
  // Tells this metastore's journals from those of another that shares a folder.
  std::string metastoreName;
  // For --data: a table's record lies in its folder, so it comes and goes with it.
  bool recordsInFolders = false;
};

WriteSettings readWriteSettings(const CatalogProperties& properties);

// What a statement that changes a catalog works with.
struct Warehouse {
  const FileSystem& files;
  Metastore& metastore;
  const HiveSettings& reading;
  const WriteSettings& writing;
};

// The table's parameter that overrides hive.timestamp-precision.
inline constexpr std::string_view kPrecisionParameter = "rubato.timestamp.precision";

}  // namespace rubato::hive
