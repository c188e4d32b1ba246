#include "connector/hive/write/write_settings.h"

#include "catalog/catalog_properties.h"

namespace rubato::hive {

WriteSettings readWriteSettings(const CatalogProperties& properties) {
  constexpr int64_t kMostWriters = 1'000'000;
  WriteSettings settings;
  settings.format = properties.text("hive.storage-format", settings.format);
  settings.codec = properties.choice("hive.compression-codec", {"GZIP", "NONE", "SNAPPY", "LZ4", "ZSTD"});
  settings.maxOpenWriters =
      properties.integer("hive.max-partitions-per-writers", settings.maxOpenWriters, 1, kMostWriters);
  settings.bufferBytes = properties.bytes("hive.writer-sort-buffer-size", settings.bufferBytes);
  settings.fileBytes = properties.bytes("hive.target-max-file-size", settings.fileBytes);
  settings.createsExternalTables = properties.flag("hive.non-managed-table-creates-enabled", true);
  settings.writesExternalTables = properties.flag("hive.non-managed-table-writes-enabled", false);
  settings.appendsOnly = properties.choice("hive.insert-existing-partitions-behavior",
                                           {"APPEND", "ERROR", "OVERWRITE"}) == "APPEND" &&
                         !properties.flag("hive.immutable-partitions", false);
  settings.readOnly = properties.choice("hive.security", {"ALLOW_ALL", "LEGACY", "READ_ONLY"}) == "READ_ONLY";
  settings.thriftMetastore = properties.choice("hive.metastore", {"thrift", "file"}) == "thrift";
  settings.metastoreName =
      properties.text(settings.thriftMetastore ? "hive.metastore.uri" : "hive.metastore.catalog.dir", "");
  return settings;
}

}  // namespace rubato::hive
