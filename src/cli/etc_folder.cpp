#include "cli/etc_folder.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "cli/file_io.h"
#include "engine/text_parts.h"

namespace rubato {
namespace {

namespace fs = std::filesystem;

constexpr AmountUnit kPlain[] = {{"", 1}};
constexpr AmountUnit kBytes[] = {{"B", 1}, {"kB", 0x1p10}, {"MB", 0x1p20}, {"GB", 0x1p30}, {"TB", 0x1p40}};

// Lines of `name=value` or `name: value`.
class PropertiesFile {
 public:
  explicit PropertiesFile(const fs::path& path) : path_(path) {
    const std::string text = readFile(path_);
    for (std::string_view line : split(text, "\n")) {
      line = trim(line);
      if (line.empty() || line.front() == '#' || line.front() == '!') continue;
      const size_t nameEnd = std::min(line.find_first_of("=: \t"), line.size());
      std::string_view value = trim(line.substr(nameEnd));
      if (value.starts_with('=') || value.starts_with(':')) value = trim(value.substr(1));
      values_[std::string(line.substr(0, nameEnd))] = value;
    }
  }

  size_t size() const { return values_.size(); }

  // With ${ENV:NAME} filled in; empty if the property is absent.
  std::string text(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return "";
    const std::vector<std::string_view> parts = split(found->second, "${ENV:");
    std::string value(parts.front());
    for (const std::string_view part : std::span(parts).subspan(1)) {
      const size_t end = part.find('}');
      const char* variable = std::getenv(std::string(part.substr(0, end)).c_str());
      if (end == std::string_view::npos || !variable)
        refuse(name, "names an environment variable that is not set");
      value.append(variable).append(part.substr(end + 1));
    }
    return value;
  }

  std::optional<int64_t> amount(const std::string& name, std::span<const AmountUnit> units, double min,
                                double max, std::string_view example) const {
    if (!values_.contains(name)) return std::nullopt;
    const std::string value = text(name);
    const std::optional<double> number = parseAmount(value, units);
    if (!number || *number < min || *number > max) {
      refuse(name, fmt::format("is '{}', but should be like {}", value, example));
    }
    return static_cast<int64_t>(*number);
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view problem) const {
    fail(ErrorCode::kConfigurationInvalid, "{}: {} {}", path_, name, problem);
  }

 private:
  std::string path_;
  std::map<std::string, std::string> values_;
};

void readConfig(const PropertiesFile& config, EngineOptions& engine, ServerOptions& server) {
  for (const char* name : {"http-server.authentication.type", "access-control.config-files"}) {
    if (!config.text(name).empty()) config.refuse(name, "is not supported, and is unsafe to ignore");
  }
  if (const auto port = config.amount("http-server.http.port", kPlain, 0, 65535, "8080")) server.port = *port;
  if (const auto millis = config.amount("query.client.timeout", kMillisecondUnits, 100, 1e12, "5m")) {
    server.clientTimeout = std::chrono::milliseconds(*millis);
  }
  for (const char* name : {"query.max-memory", "query.max-memory-per-node"}) {
    if (const auto bytes = config.amount(name, kBytes, 1, 1e18, "4GB")) {
      engine.queryMemoryLimit = std::min(engine.queryMemoryLimit, *bytes);
    }
  }
}

void readCatalog(const fs::path& path, EngineOptions& engine) {
  const PropertiesFile file(path);
  const std::string name = asciiLower(path.stem().string());
  const std::string connector = file.text("connector.name");
  if ((connector == "tpch" || connector == "memory") && file.size() == 1) {
    engine.catalogs[name] = connector;
    return;
  }
  engine.catalogs.erase(name);
  writeStandardError(
      fmt::format("rubato: leaving out {}: only the connectors tpch and memory, without further properties, "
                  "are supported\n",
                  path.string()));
}

}  // namespace

void readEtcFolder(const std::string& folder, EngineOptions& engine, ServerOptions& server) {
  const fs::path root = folder;
  if (const fs::path rules = root / "access-control.properties"; fs::exists(rules)) {
    fail(ErrorCode::kConfigurationInvalid, "{}: access control is not supported, and is unsafe to ignore",
         rules.string());
  }
  if (const fs::path config = root / "config.properties"; fs::exists(config)) {
    readConfig(PropertiesFile(config), engine, server);
  }
  if (!fs::exists(root / "catalog")) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / "catalog")) {
    if (entry.path().extension() == ".properties") readCatalog(entry.path(), engine);
  }
}

}  // namespace rubato
