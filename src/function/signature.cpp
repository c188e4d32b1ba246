#include "function/signature.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "type/coercion.h"
#include "type/decimal.h"

namespace rubato {
namespace {

constexpr std::string_view kArrow = ") -> ";
constexpr std::string_view kRepeats = "...";

// "decimal(p,s)" taken apart.
struct TypePattern {
  std::string_view name;
  std::vector<std::string_view> sizes;

  bool isVariable() const { return name.size() == 1; }
};

// Splits at the commas that are outside parentheses.
std::vector<std::string_view> splitList(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  size_t begin = 0;
  for (size_t i = 0; i <= text.size() && !text.empty(); ++i) {
    if (i == text.size() || (text[i] == ',' && depth == 0)) {
      items.push_back(text.substr(begin, i - begin));
      begin = text.find_first_not_of(' ', i + 1);
    } else {
      depth += (text[i] == '(') - (text[i] == ')');
    }
  }
  return items;
}

std::vector<std::string_view> parametersOf(std::string_view signature) {
  return splitList(signature.substr(1, signature.find(kArrow) - 1));
}

TypePattern parsePattern(std::string_view text) {
  const size_t open = text.find('(');
  if (open == std::string_view::npos) return {text};
  return {text.substr(0, open), splitList(text.substr(open + 1, text.size() - open - 2))};
}

// The narrowest type with a name.
Type namedType(std::string_view name) {
  static const Type kTypes[] = {Type::bigint(),   Type::doublePrecision(),  Type::decimal(1, 0),
                                Type::varchar(0), Type::character(0),       Type::varbinary(),
                                Type::boolean(),  Type::integer(),          Type::real(),
                                Type::date(),     Type::timestamp(0),       Type::intervalDaySecond(),
                                Type::unknown(),  Type::intervalYearMonth()};
  const Type* type = std::ranges::find(kTypes, name, &Type::baseName);
  invariant(type != std::end(kTypes), "a signature names an unknown type");
  return *type;
}

// What an argument becomes as a parameter of a named type.
std::optional<Type> coerceToNamed(const Type& argument, std::string_view name) {
  if (argument.baseName() == name) return argument;
  if (name == "decimal" && argument.isInteger()) return asDecimalType(argument);
  auto common = commonSupertype(argument, namedType(name));
  return common && common->baseName() == name ? common : std::nullopt;
}

// What the variables of one signature stand for.
class Bindings {
 public:
  // Widens a type variable so that it covers an argument.
  bool cover(char variable, const Type& argument) {
    std::optional<Type>& type = types_[kTypeVariables.find(variable)];
    const Type narrowest = variable == 'I'   ? Type::tinyint()
                           : variable == 'F' ? Type::real()
                                             : Type::unknown();
    type = commonSupertype(type.value_or(narrowest), argument);
    return type && (variable != 'I' || type->isInteger());
  }

  void nameSizes(const TypePattern& pattern, const Type& type) {
    for (size_t i = 0; i < pattern.sizes.size(); ++i) {
      sizes_.emplace_back(pattern.sizes[i], i == 0 ? type.precision() : type.scale());
    }
  }

  Type resolve(const TypePattern& pattern) const {
    if (pattern.isVariable()) return *types_[kTypeVariables.find(pattern.name[0])];
    if (pattern.sizes.empty()) return pattern.name == "varchar" ? Type::varchar() : namedType(pattern.name);
    const int32_t size = evaluate(pattern.sizes[0]);
    if (pattern.name == "decimal") return Type::decimal(size, evaluate(pattern.sizes[1]));
    if (pattern.name == "timestamp") return Type::timestamp(size);
    return pattern.name == "char" ? Type::character(size) : Type::varchar(size);
  }

 private:
  static constexpr std::string_view kTypeVariables = "TIF";

  int32_t evaluate(std::string_view formula) const {
    return static_cast<int32_t>(std::min<Int128>(takeSum(formula), Type::kUnbounded));
  }

  static bool take(std::string_view& text, char c) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    if (!text.starts_with(c)) return false;
    text.remove_prefix(1);
    return true;
  }

  Int128 takeSum(std::string_view& text) const {
    Int128 sum = takeProduct(text);
    while (true) {
      const int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0;
      if (sign == 0) return sum;
      sum += sign * takeProduct(text);
    }
  }

  Int128 takeProduct(std::string_view& text) const {
    Int128 product = takeTerm(text);
    while (take(text, '*')) product *= takeTerm(text);
    return product;
  }

  Int128 takeTerm(std::string_view& text) const {
    text.remove_prefix(text.find_first_not_of(' '));
    const std::string_view word = text.substr(0, text.find_first_of(" +-*(),"));
    text.remove_prefix(word.size());
    if (!take(text, '(')) return valueOf(word);
    const Int128 first = takeSum(text);
    const Int128 second = take(text, ',') ? takeSum(text) : first;
    take(text, ')');
    return word == "min" ? std::min(first, second) : std::max(first, second);
  }

  int32_t valueOf(std::string_view word) const {
    for (const auto& [name, size] : sizes_) {
      if (name == word) return size;
    }
    int32_t number = 0;
    const auto parsed = std::from_chars(word.data(), word.data() + word.size(), number);
    invariant(parsed.ec == std::errc(), "a signature uses a name that no parameter gives");
    return number;
  }

  std::optional<Type> types_[kTypeVariables.size()];
  std::vector<std::pair<std::string_view, int32_t>> sizes_;
};

}  // namespace

std::string describeParameters(std::string_view signature) {
  std::string text;
  for (const std::string_view parameter : parametersOf(signature)) {
    if (!text.empty()) text += ", ";
    text += parameter == "I" ? "any integer" : parameter == "F" ? "real or double" : parameter;
  }
  return text;
}

std::optional<BoundSignature> bindSignature(std::string_view signature, std::span<const Type> arguments) {
  std::vector<std::string_view> parameters = parametersOf(signature);
  if (!parameters.empty() && parameters.back().ends_with(kRepeats) && arguments.size() >= parameters.size()) {
    parameters.back().remove_suffix(kRepeats.size());
    parameters.resize(arguments.size(), parameters.back());
  }
  if (parameters.size() != arguments.size()) return std::nullopt;

  Bindings bindings;
  BoundSignature bound{.parameters = std::vector<Type>(arguments.size())};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern pattern = parsePattern(parameters[i]);
    if (pattern.isVariable()) {
      if (!bindings.cover(pattern.name[0], arguments[i])) return std::nullopt;
      continue;
    }
    const auto type = coerceToNamed(arguments[i], pattern.name);
    if (!type) return std::nullopt;
    bindings.nameSizes(pattern, *type);
    bound.parameters[i] = *type;
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern pattern = parsePattern(parameters[i]);
    if (pattern.isVariable()) bound.parameters[i] = bindings.resolve(pattern);
  }
  bound.result = bindings.resolve(parsePattern(signature.substr(signature.find(kArrow) + kArrow.size())));
  return bound;
}

}  // namespace rubato
