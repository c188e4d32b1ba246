#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

// A statement that writes has an id of 32 hexadecimal digits: 12 of its start in milliseconds, 20 random.
namespace rubato::hive {

std::string newStatementId();
bool isStatementId(std::string_view text);
// By this machine's clock.
std::chrono::milliseconds ageOfStatement(std::string_view id);

// "rubato-ID-00007.orc", behind "000003_0_" for a file of bucket 3.
std::string dataFileName(std::string_view id, uint32_t number, std::optional<uint32_t> bucket,
                         std::string_view extension);
// The id in such a name, or "".
std::string_view statementOfFile(std::string_view path [[clang::lifetimebound]]);

}  // namespace rubato::hive
