#include "storage/s3_settings.h"

#include <cstdlib>

namespace rubato {
namespace {

std::string variable(const char* name, std::string_view fallback = "") {
  const char* value = std::getenv(name);
  return std::string(value && *value ? value : fallback);
}

std::string defaultRegion() { return variable("AWS_REGION", variable("AWS_DEFAULT_REGION", "us-east-1")); }

// Trino's native spelling if that is there, else the older one.
std::string spelling(const CatalogProperties& properties, const std::string& name,
                     std::string_view older = "") {
  std::string native = "s3." + name;
  std::string legacy = "hive.s3." + (older.empty() ? name : std::string(older));
  if (!properties.has(native)) return legacy;
  if (properties.has(legacy) && properties.text(legacy) != properties.text(native)) {
    properties.refuse(legacy, "contradicts " + native);
  }
  return native;
}

void readEncryption(const CatalogProperties& properties, S3Settings& settings) {
  const std::string type = spelling(properties, "sse.type");
  const bool olderEnabled = properties.flag("hive.s3.sse.enabled", false);
  const std::string_view kind = type.starts_with("s3.") ? properties.choice(type, {"NONE", "S3", "KMS"})
                                                        : properties.choice(type, {"S3", "KMS"});
  settings.kmsKey = properties.text(spelling(properties, "sse.kms-key-id"), "");
  if (type.starts_with("s3.") ? kind == "NONE" : !olderEnabled) return;
  settings.encryption = kind == "KMS" ? "aws:kms" : "AES256";
}

void readKeys(const CatalogProperties& properties, S3Settings& settings) {
  const std::string access = spelling(properties, "aws-access-key");
  const std::string secret = spelling(properties, "aws-secret-key");
  settings.searchCredentials = !properties.has(access) && !properties.has(secret);
  if (settings.searchCredentials) return;
  settings.accessKey = properties.required(access);
  settings.secretKey = properties.required(secret);
}

}  // namespace

bool configuresS3(const CatalogProperties& properties) {
  return properties.has(spelling(properties, "endpoint")) ||
         properties.has(spelling(properties, "aws-access-key"));
}

S3Settings s3SettingsOf(const CatalogProperties& properties) {
  constexpr int64_t kMostRetries = 1000;
  S3Settings settings;
  settings.endpoint = properties.text(spelling(properties, "endpoint"), "");
  settings.region = properties.text(spelling(properties, "region"), defaultRegion());
  settings.pathStyle = properties.flag(spelling(properties, "path-style-access"), false);
  settings.tls = properties.flag("hive.s3.ssl.enabled", true);
  readKeys(properties, settings);
  readEncryption(properties, settings);
  settings.retries =
      properties.integer(spelling(properties, "max-error-retries"), settings.retries, 0, kMostRetries);
  settings.connectTimeout = properties.duration(
      spelling(properties, "socket-connect-timeout", "connect-timeout"), settings.connectTimeout);
  settings.socketTimeout = properties.duration(spelling(properties, "socket-read-timeout", "socket-timeout"),
                                               settings.socketTimeout);
  properties.ignore({"fs.native-s3.enabled", "fs.native-local.enabled", "fs.hadoop.enabled",
                     "hive.s3.staging-directory", "hive.s3.streaming.*", "hive.s3.multipart.*",
                     "hive.s3.user-agent-prefix", "s3.application-id"});
  return settings;
}

S3Settings s3SettingsOfEnvironment() {
  const std::string endpoint = variable("AWS_ENDPOINT_URL_S3", variable("AWS_ENDPOINT_URL"));
  return {.endpoint = endpoint,
          .region = defaultRegion(),
          .pathStyle = !endpoint.empty(),
          .accessKey = variable("AWS_ACCESS_KEY_ID"),
          .secretKey = variable("AWS_SECRET_ACCESS_KEY"),
          .sessionToken = variable("AWS_SESSION_TOKEN")};
}

}  // namespace rubato
