#pragma once

#include <chrono>
#include <string>

#include "catalog/catalog_properties.h"

namespace rubato {

struct S3Settings {
  // Empty for AWS.
  std::string endpoint;
  std::string region;
  bool pathStyle = false;
  bool tls = true;

  std::string accessKey;
  std::string secretKey;
  std::string sessionToken;
  // Without keys, whether to search as AWS's tools do: environment, profile, container, instance.
  bool searchCredentials = false;

  // For new objects: empty, "AES256" or "aws:kms".
  std::string encryption;
  std::string kmsKey;

  int64_t retries = 4;
  std::chrono::milliseconds connectTimeout = std::chrono::seconds(5);
  // How long a server may stay silent.
  std::chrono::milliseconds socketTimeout = std::chrono::seconds(10);
};

// Whether it gives an endpoint or keys.
bool configuresS3(const CatalogProperties& properties);
S3Settings s3SettingsOf(const CatalogProperties& properties);
S3Settings s3SettingsOfEnvironment();

}  // namespace rubato
