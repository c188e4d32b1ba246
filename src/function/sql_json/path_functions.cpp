#include "function/binary/utf8_repair.h"
#include "function/json/mixed_column.h"
#include "function/sql_json/path_evaluator.h"
#include "function/sql_json/sql_json.h"

namespace rubato::json {
namespace {

// In the order of the kernel's results.
enum class Outcome : uint32_t { kFound, kEmpty, kFailed };

class PathKernel final : public ScalarKernel {
 public:
  PathKernel(PathCall call, Path path)
      : call_(std::move(call)), evaluator_(std::move(path), tree_), variables_(call_.variables.size()) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) override {
    const Type& type = arguments.back()->type();
    MixedColumn found(type);
    PodVector<Pick> picks(rows);
    errors_ = &errors;
    for (row_ = 0; row_ < rows; ++row_) {
      const Outcome outcome = computeRow(arguments, found);
      if (outcome != Outcome::kFound) found.addNull();
      picks[row_] = {static_cast<uint32_t>(outcome), row_};
    }
    const VectorPtr values = found.finish([&](uint32_t row) {
      row_ = row;
      picks[row].source = static_cast<uint32_t>(
          badResult("JSON path found an item that cannot be cast to the type returned"));
    });
    return gatherPicks(type, std::array{values, arguments[arguments.size() - 2], arguments.back()},
                       picks.first(rows));
  }

 private:
  // Adds a value to the column if, and only if, it says kFound.
  Outcome computeRow(std::span<const VectorPtr> arguments, MixedColumn& column) {
    if (arguments[0]->isNull(row_)) {
      column.addNull();
      return Outcome::kFound;
    }
    tree_.clear();
    inputBytes_ = 0;
    const std::optional<Item> root = parse(*arguments[0]);
    if (!root || !readVariables(arguments.subspan(1))) {
      return failed(ErrorCode::kJsonInputConversionError, "conversion to JSON failed",
                    "the text is malformed");
    }
    if (!evaluator_.run(root->node, variables_, inputBytes_)) {
      return failed(ErrorCode::kPathEvaluationError, "path evaluation failed", evaluator_.error());
    }
    const std::span items = evaluator_.items();
    if (call_.kind == PathCall::Kind::kExists) {
      column.add<uint8_t>(Type::boolean(), !items.empty());
      return Outcome::kFound;
    }
    if (items.empty()) return empty();
    if (items.size() > 1 && call_.wrapper == PathCall::Wrapper::kWithout)
      return badResult("JSON path found multiple items");
    return call_.kind == PathCall::Kind::kValue ? addScalar(items[0], column) : addJson(items, column);
  }

  // What follows the first value is ignored, as in Trino.
  std::optional<Item> parse(const Vector& texts) {
    const std::string_view text = texts.at<StringView>(row_).view();
    inputBytes_ += text.size();
    Reader reader(text);
    const Node node = tree_.read(reader, reader.value());
    return reader.failed() ? std::nullopt : std::optional(Item{node});
  }

  bool readVariables(std::span<const VectorPtr> values) {
    for (size_t i = 0; i < variables_.size(); ++i) {
      if (!call_.variables[i].isJson) {
        variables_[i] = itemOf(*values[i], row_);
      } else if (values[i]->isNull(row_)) {
        variables_[i].reset();
      } else {
        variables_[i] = parse(*values[i]);
        if (!variables_[i]) return false;
      }
    }
    return true;
  }

  Outcome addScalar(const Item& item, MixedColumn& column) {
    if (item.is(Token::kNull)) {
      column.addNull();
    } else if (item.is(Token::kString)) {
      column.addText(Type::varchar(), withoutLoneSurrogates(item.node.text));
    } else if (item.is(Token::kTrue) || item.is(Token::kFalse)) {
      column.add<uint8_t>(Type::boolean(), item.is(Token::kTrue));
    } else if (const std::optional<Item> typed = item.type ? item : asNumber(item); !typed) {
      return badResult("JSON path found an item that cannot be converted to an SQL value");
    } else if (typed->type->isFloating()) {
      column.add(*typed->type, typed->floating);
    } else if (typed->type->physical() == Physical::kInt64) {
      column.add(*typed->type, static_cast<int64_t>(typed->integer));
    } else {
      column.add(*typed->type, typed->integer);
    }
    return Outcome::kFound;
  }

  std::string_view withoutLoneSurrogates(std::string_view text) {
    if (text.find('\xED') == std::string_view::npos) return text;
    text_.clear();
    utf8::appendRepaired(text_, text, "?", utf8::BrokenSequence::kAsInJava);
    return text_;
  }

  Outcome addJson(std::span<const Item> items, MixedColumn& column) {
    const bool wrapped = call_.wrapper == PathCall::Wrapper::kUnconditional ||
                         (call_.wrapper == PathCall::Wrapper::kConditional &&
                          (items.size() > 1 || !isContainer(items[0].node.token)));
    if (call_.omitQuotes && items[0].is(Token::kString)) return addScalar(items[0], column);
    text_ = wrapped ? "[" : "";
    for (const Item& item : items) {
      if (&item != items.data()) text_ += ',';
      if (!appendItem(text_, tree_, item, call_.astral)) return badResult("JSON path found a date or time");
      checkLength(text_);
    }
    if (wrapped) text_ += ']';
    column.addText(Type::varchar(), text_);
    return Outcome::kFound;
  }

  Outcome empty() {
    if (call_.errorOnEmpty) raiseBadResult("JSON path found no items");
    return Outcome::kEmpty;
  }
  Outcome badResult(std::string_view why) {
    if (call_.errorOnError) raiseBadResult(why);
    return Outcome::kFailed;
  }
  Outcome failed(ErrorCode code, std::string_view what, std::string_view why) {
    if (call_.errorOnError) raise(code, what, why);
    return Outcome::kFailed;
  }
  void raiseBadResult(std::string_view why) {
    if (call_.kind == PathCall::Kind::kValue)
      return raise(ErrorCode::kJsonValueResultError, "cannot extract SQL scalar from JSON", why);
    raise(ErrorCode::kJsonOutputConversionError, "conversion from JSON failed", why);
  }
  void raise(ErrorCode code, std::string_view what, std::string_view why) {
    errors_->add(row_, std::make_shared<Error>(code, fmt::format("{}: {}", what, why)));
  }

  PathCall call_;
  Tree tree_;
  PathEvaluator evaluator_;
  std::vector<std::optional<Item>> variables_;
  std::string text_;
  RowErrors* errors_ = nullptr;
  uint32_t row_ = 0;
  size_t inputBytes_ = 0;
};

std::string nameOf(const PathCall& call) {
  constexpr std::string_view kNames[] = {"json_exists", "json_value", "json_query"};
  constexpr std::string_view kWrappers[] = {"", " with conditional wrapper", " with wrapper"};
  std::string name = fmt::format("{}[{:?}", kNames[static_cast<size_t>(call.kind)], call.path);
  for (const PathVariable& variable : call.variables)
    name += fmt::format(" passing {:?}{}", variable.name, variable.isJson ? " as json" : "");
  return fmt::format("{}{}{}{}{}{}]", name, kWrappers[static_cast<size_t>(call.wrapper)],
                     call.omitQuotes ? " omit quotes" : "", call.astral == Astral::kPlain ? " unescaped" : "",
                     call.errorOnEmpty ? " error on empty" : "", call.errorOnError ? " error on error" : "");
}

}  // namespace

ScalarFunctionPtr pathFunction(const PathCall& call, std::vector<Type> parameterTypes) {
  const Type result = parameterTypes.back();
  return std::make_shared<ScalarFunction>(
      ScalarFunction{.name = nameOf(call),
                     .parameterTypes = std::move(parameterTypes),
                     .resultType = result,
                     .handlesNulls = true,
                     .makeKernel = [call, path = parsePath(call.path, call.variables)] {
                       return std::make_unique<PathKernel>(call, path);
                     }});
}

}  // namespace rubato::json
