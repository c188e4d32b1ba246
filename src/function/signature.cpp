#include "function/signature.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "type/coercion.h"
#include "type/decimal.h"
#include "type/type_family.h"

namespace rubato {
namespace {

constexpr std::string_view kArrow = ") -> ";
constexpr std::string_view kRepeats = "...";

constexpr std::string_view kOrderable = ":orderable";

// "decimal(p,s)" or "map(K,array(V))" taken apart.
struct TypePattern {
  std::string name;
  // The sizes, or the patterns of a nested type's children.
  std::vector<std::string_view> parts;

  bool isVariable() const { return name[0] >= 'A' && name[0] <= 'Z'; }
  bool isLambda() const { return name == "function"; }
  bool isNested() const { return name == "array" || name == "map" || name == "row"; }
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
  if (open == std::string_view::npos) return {std::string(text)};
  const size_t close = text.rfind(')');
  return {std::string(text.substr(0, open)).append(text.substr(close + 1)),
          splitList(text.substr(open + 1, close - open - 1))};
}

// With the least size, the narrowest type of that name.
Type namedType(std::string_view name, int32_t size = 0, int32_t scale = 0) {
  std::optional<Type> type = scalarTypeNamed(name, name == "decimal" ? std::max(size, 1) : size, scale);
  invariant(type.has_value(), "a signature names an unknown type");
  return *std::move(type);
}

Type nestedType(std::string_view name, std::vector<Type> children, std::span<const std::string> names = {}) {
  if (name == "array") return Type::array(children[0]);
  if (name == "map") return Type::map(children[0], children[1]);
  return Type::row(std::move(children), {names.begin(), names.end()});
}

// A bare NULL passes for a nested value of bare NULLs.
Type childOf(const Type& argument, size_t index) {
  return argument.isNested() ? argument.children()[index] : argument;
}

// What an argument becomes as a parameter of a named type.
std::optional<Type> coerceToNamed(const Type& argument, std::string_view name) {
  if (argument.baseName() == name || name == "any") return argument;
  if (name == "decimal" && argument.isInteger()) return asDecimalType(argument);
  auto common = commonSupertype(argument, namedType(name));
  return common && common->baseName() == name ? common : std::nullopt;
}

// What the variables of one signature stand for.
class Bindings {
 public:
  // Whether the argument fits, once the pattern's variables are widened to cover it.
  bool cover(const TypePattern& pattern, const Type& argument) {
    if (pattern.isLambda()) return false;
    if (pattern.isVariable()) return widen(pattern.name, argument);
    if (pattern.isNested()) return coverChildren(pattern, argument);
    const auto type = coerceToNamed(argument, pattern.name);
    for (size_t i = 0; type && i < pattern.parts.size(); ++i) {
      sizes_.emplace_back(pattern.parts[i], i == 0 ? type->precision() : type->scale());
    }
    return type.has_value();
  }

  // What a covered argument is coerced to.
  Type parameter(const TypePattern& pattern, const Type& argument) const {
    if (pattern.isVariable()) return result(pattern);
    if (!pattern.isNested()) return *coerceToNamed(argument, pattern.name);
    std::vector<Type> children;
    children.reserve(pattern.parts.size());
    for (const std::string_view part : pattern.parts) {
      children.push_back(parameter(parsePattern(part), childOf(argument, children.size())));
    }
    return nestedType(pattern.name, std::move(children), argument.fieldNames());
  }

  Type result(const TypePattern& pattern) const {
    if (pattern.isVariable()) return types_[pattern.name[0] - 'A'];
    if (pattern.isNested()) {
      std::vector<Type> children;
      children.reserve(pattern.parts.size());
      for (const std::string_view part : pattern.parts) children.push_back(result(parsePattern(part)));
      return nestedType(pattern.name, std::move(children));
    }
    if (pattern.parts.empty()) return pattern.name == "varchar" ? Type::varchar() : namedType(pattern.name);
    return namedType(pattern.name, evaluate(pattern.parts[0]),
                     pattern.parts.size() > 1 ? evaluate(pattern.parts[1]) : 0);
  }

 private:
  bool widen(std::string_view variable, const Type& argument) {
    const char letter = variable[0];
    Type& type = types_[letter - 'A'];
    if (type.is(TypeKind::kUnknown) && letter == 'I') type = Type::tinyint();
    if (type.is(TypeKind::kUnknown) && letter == 'F') type = Type::real();
    const std::optional<Type> common = commonSupertype(type, argument);
    if (!common) return false;
    type = *common;
    return (letter != 'I' || type.isInteger()) && (!variable.ends_with(kOrderable) || isOrderable(type));
  }

  bool coverChildren(const TypePattern& pattern, const Type& argument) {
    const bool sameShape =
        argument.baseName() == pattern.name && argument.children().size() == pattern.parts.size();
    if (!sameShape && !argument.is(TypeKind::kUnknown)) return false;
    for (size_t i = 0; i < pattern.parts.size(); ++i) {
      if (!cover(parsePattern(pattern.parts[i]), childOf(argument, i))) return false;
    }
    return true;
  }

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
    while (true) {
      if (take(text, '*')) {
        product *= takeTerm(text);
      } else if (take(text, '/')) {
        product /= takeTerm(text);
      } else {
        return product;
      }
    }
  }

  Int128 takeTerm(std::string_view& text) const {
    text.remove_prefix(text.find_first_not_of(' '));
    const std::string_view word = text.substr(0, text.find_first_of(" +-*/(),"));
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

  Type types_['Z' - 'A' + 1];
  std::vector<std::pair<std::string_view, int32_t>> sizes_;
};

std::vector<Type> lambdaParameters(const TypePattern& lambda, const Bindings& bindings) {
  std::vector<Type> types;
  for (size_t i = 0; i + 1 < lambda.parts.size(); ++i)
    types.push_back(bindings.result(parsePattern(lambda.parts[i])));
  return types;
}

// A result may widen a variable that is also a parameter, as the state of reduce is, and then the lambda is
// bound again. Trino gives up as soon.
bool coverLambda(const TypePattern& lambda, FunctionRef<Type(std::span<const Type>)> resultOf,
                 Bindings& bindings) {
  constexpr int kMaxRounds = 4;
  const TypePattern wanted = parsePattern(lambda.parts.back());
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::vector<Type> parameters = lambdaParameters(lambda, bindings);
    const Type result = resultOf(parameters);
    if (!bindings.cover(wanted, result)) return false;
    if (parameters == lambdaParameters(lambda, bindings)) return bindings.parameter(wanted, result) == result;
  }
  return false;
}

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
  return bindSignature(signature, arguments, {0, [](size_t, std::span<const Type>) { return Type(); }});
}

std::optional<BoundSignature> bindSignature(std::string_view signature, std::span<const Type> arguments,
                                            const LambdaArguments& lambdas) {
  std::vector<std::string_view> parameters = parametersOf(signature);
  if (!parameters.empty() && parameters.back().ends_with(kRepeats) && arguments.size() >= parameters.size()) {
    parameters.back().remove_suffix(kRepeats.size());
    parameters.resize(arguments.size(), parameters.back());
  }
  if (parameters.size() != arguments.size() + lambdas.count) return std::nullopt;

  Bindings bindings;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!bindings.cover(parsePattern(parameters[i]), arguments[i])) return std::nullopt;
  }
  for (size_t i = 0; i < lambdas.count; ++i) {
    const TypePattern pattern = parsePattern(parameters[arguments.size() + i]);
    const auto resultOf = [&](std::span<const Type> types) { return lambdas.resultOf(i, types); };
    if (!pattern.isLambda() || !coverLambda(pattern, resultOf, bindings)) return std::nullopt;
  }
  BoundSignature bound;
  for (size_t i = 0; i < arguments.size(); ++i) {
    bound.parameters.push_back(bindings.parameter(parsePattern(parameters[i]), arguments[i]));
  }
  bound.result = bindings.result(parsePattern(signature.substr(signature.find(kArrow) + kArrow.size())));
  return bound;
}

}  // namespace rubato
