#pragma once

#include "connector/remote/database.h"

// The parts of the MySQL connector.
namespace rubato::remote::mysql {

const Dialect& dialect();

// The Term::collation of text that was cast to its bytes.
inline constexpr const char* kByteCollation = "binary";

// What 0000-00-00 is read as.
enum class ZeroDates : uint8_t { kError, kNull, kFirstDay };

// The parameters of connection-url that change how values are read.
struct ValueOptions {
  ZeroDates zeroDates = ZeroDates::kError;
  bool yearIsDate = true;
};

struct Settings {
  ConnectionPool::Options connections;
  ValueOptions values;
};

Settings readSettings(const CatalogProperties& properties);

// A row of information_schema.columns.
struct StoredType {
  // "int"
  std::string name;
  // "int(5) unsigned"
  std::string declaration;
  // In characters, for text.
  int64_t length = 0;
  int32_t precision = 0;
  int32_t scale = 0;
  std::string collation;
};

// All but the name and comment; nothing for an unsupported type. It is nullable if reading it can make NULLs.
std::optional<RemoteColumn> mapType(const StoredType& stored, const TypeOptions& options,
                                    const ValueOptions& values);

}  // namespace rubato::remote::mysql
