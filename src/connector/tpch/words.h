#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rubato::tpch {

using Words = std::vector<std::string>;

// The entries of "a, b*3, c", each as many times as its weight: a, b, b, b, c.
Words words(std::string_view list);
// Each of `heads` followed by each of `tails`.
Words combine(const Words& heads, std::string_view separator, const Words& tails);

}  // namespace rubato::tpch
