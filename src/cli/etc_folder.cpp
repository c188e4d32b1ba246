#include "cli/etc_folder.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "cli/file_io.h"
#include "connector/connector_factory.h"
#include "storage/file_system.h"
#include "storage/s3_settings.h"

namespace rubato {
namespace {

namespace fs = std::filesystem;

CatalogProperties readProperties(const fs::path& path) {
  return {asciiLower(path.stem().string()), path.string(), readFile(path)};
}

void readConfig(const CatalogProperties& config, EngineOptions& engine, ServerOptions& server) {
  for (const char* name : {"http-server.authentication.type", "access-control.config-files"}) {
    if (!config.text(name, "").empty()) config.refuse(name, "is not supported, and is unsafe to ignore");
  }
  server.port = static_cast<int>(config.integer("http-server.http.port", server.port, 0, 65535));
  server.clientTimeout = config.duration("query.client.timeout", server.clientTimeout);
  if (server.clientTimeout < std::chrono::milliseconds(100))
    config.refuse("query.client.timeout", "should be at least 100ms");
  for (const char* name : {"query.max-memory", "query.max-memory-per-node"}) {
    engine.queryMemoryLimit = std::min(engine.queryMemoryLimit, config.bytes(name, engine.queryMemoryLimit));
  }
}

void readCatalog(const fs::path& path, EngineOptions& engine) {
  const CatalogProperties properties = readProperties(path);
  const std::string connector = properties.text("connector.name", "");
  if (isKnownConnector(connector)) {
    engine.catalogs[properties.catalog()] = properties;
    return;
  }
  engine.catalogs.erase(properties.catalog());
  writeStandardError(
      fmt::format("rubato: leaving out {}: the connector '{}' is not supported\n", path.string(), connector));
}

}  // namespace

void readEtcFolder(const std::string& folder, EngineOptions& engine, ServerOptions& server) {
  const fs::path root = folder;
  if (const fs::path rules = root / "access-control.properties"; fs::exists(rules)) {
    fail(ErrorCode::kConfigurationInvalid, "{}: access control is not supported, and is unsafe to ignore",
         rules.string());
  }
  if (const fs::path config = root / "config.properties"; fs::exists(config)) {
    readConfig(readProperties(config), engine, server);
  }
  if (!fs::exists(root / "catalog")) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / "catalog")) {
    if (entry.path().extension() == ".properties") readCatalog(entry.path(), engine);
  }
  const auto lender =
      std::ranges::find_if(engine.catalogs, [](const auto& each) { return configuresS3(each.second); });
  if (lender != engine.catalogs.end()) replaceDefaultFileSystem(makeFileSystem(lender->second));
}

}  // namespace rubato
