#pragma once

#include <cstdint>
#include <string>

#include "base/int128.h"
#include "type/value.h"

namespace rubato {

// Appends a non-null value as Trino's clients show it. For any type that is physically kBool, kInt64 or
// kInt128: "true", "12.50", "2024-02-29", "2024-02-29 10:00:00.000", "1-2", "3 04:05:06.007".
void appendIntegerText(std::string& out, const Type& type, Int128 value);
// As Java prints a double or, for the type real, a float: "1.0", "1.0E7", "NaN", "-Infinity".
void appendDoubleText(std::string& out, const Type& type, double value);

// SQL that gives this value: DATE '2024-02-29', 'it''s', 12.50, NULL.
std::string toSqlLiteral(const Value& value);

}  // namespace rubato
