#pragma once

#include "function/registry.h"

namespace rubato {

// Each gives a cast's implementation, or null if the cast is not of its family. The types differ.

// Among booleans and numbers.
Implementation findNumericCast(const Type& from, const Type& to);
// From or to json.
Implementation findJsonCast(const Type& from, const Type& to);
// From or to a string.
Implementation findTextCast(const Type& from, const Type& to);
// To a uuid or an ipaddress, and from one to varbinary.
Implementation findAddressCast(const Type& from, const Type& to);
// Among dates, times and timestamps, and to them from a varchar.
Implementation findDateTimeCast(const Type& from, const Type& to);

// "DECIMAL(5, 2)", as Trino's messages about casts spell a type.
std::string castTypeName(const Type& type);

}  // namespace rubato
