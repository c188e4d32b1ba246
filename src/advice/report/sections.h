#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "advice/report.h"

// What the text and the HTML report both say.
namespace rubato::advice {

struct Section {
  std::string title;
  std::vector<std::string> headings;
  // The last cell of each may be long.
  std::vector<std::vector<std::string>> rows;
};

std::string bytesText(double bytes);
// "sort by shipdate"
std::string titleOf(const LayoutOption& option);
std::string scriptOf(const Rewrite& rewrite);

// A sentence each.
std::vector<std::string> summaryOf(const Report& report);
std::string summaryOf(const TableAdvice& table);
Section optionsOf(const TableAdvice& table);
// All that is not about layouts, without the empty ones.
std::vector<Section> listsOf(const Report& report);

}  // namespace rubato::advice
