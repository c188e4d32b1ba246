#include <algorithm>

#include "function/json/utf16.h"
#include "function/sql_json/path_item.h"
#include "function/sql_json/sql_json.h"
#include "vector/string_arena.h"

namespace rubato::json {
namespace {

struct Member {
  std::string_view key;
  size_t argument;
  uint32_t bucket = 0;
};

// Trino's json_object writes its members in the order of a java.util.HashMap, and queries compare the text.
void sortAsHashMap(std::span<Member> members) {
  size_t buckets = 16;
  while (4 * members.size() > 3 * buckets) buckets *= 2;
  for (Member& member : members) {
    const uint32_t hash = javaHash(member.key);
    member.bucket = (hash ^ hash >> 16) & (buckets - 1);
  }
  std::ranges::sort(members, {},
                    [](const Member& member) { return std::pair(member.bucket, member.argument); });
}

bool hasDuplicateKey(std::span<const Member> sorted) {
  for (size_t i = 0; i < sorted.size(); ++i) {
    for (size_t j = i + 1; j < sorted.size() && sorted[j].bucket == sorted[i].bucket; ++j) {
      if (sorted[i].key == sorted[j].key) return true;
    }
  }
  return false;
}

class ConstructorKernel final : public ScalarKernel {
 public:
  explicit ConstructorKernel(ConstructorCall call) : call_(std::move(call)) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) override {
    const MutableVectorPtr result = Vector::flat(Type::varchar(), rows);
    StringArena strings;
    arguments_ = arguments;
    errors_ = &errors;
    for (row_ = 0; row_ < rows; ++row_) {
      collectMembers();
      write();
      result->mutableValues<StringView>()[row_] = strings.add(std::string_view(text_));
    }
    result->retain(strings.blocks());
    return result;
  }

 private:
  void collectMembers() {
    members_.clear();
    for (size_t value = call_.isObject; value < arguments_.size(); value += 1 + call_.isObject) {
      const Vector* keys = call_.isObject ? arguments_[value - 1].get() : nullptr;
      if (keys && keys->isNull(row_)) {
        raise(ErrorCode::kInvalidFunctionArgument,
              "null value passed for JSON object key to JSON_OBJECT function");
      }
      if (arguments_[value]->isNull(row_) && !call_.nullOnNull) continue;
      members_.push_back({keys ? keys->at<StringView>(row_).view() : "", value});
    }
    if (!call_.isObject) return;
    sortAsHashMap(members_);
    if (!hasDuplicateKey(members_)) return;
    if (call_.uniqueKeys)
      return raise(ErrorCode::kInvalidFunctionArgument, "duplicate key passed to JSON_OBJECT function");
    raise(ErrorCode::kNotSupported, "cannot construct a JSON object with duplicate key");
  }

  void write() {
    text_ = call_.isObject ? '{' : '[';
    for (const Member& member : members_) {
      if (text_.size() > 1) text_ += ',';
      if (call_.isObject) {
        appendQuoted(text_, member.key, call_.astral);
        text_ += ':';
      }
      appendItem(text_, tree_, valueOf(member.argument), call_.astral);
      checkLength(text_);
    }
    text_ += call_.isObject ? '}' : ']';
  }

  Item valueOf(size_t argument) {
    const Item item = itemOf(*arguments_[argument], row_);
    if (!call_.isJson[argument] || item.is(Token::kNull)) return item;
    tree_.clear();
    Reader reader(item.node.text);
    const Node node = tree_.read(reader, reader.value());
    if (reader.failed())
      raise(ErrorCode::kJsonInputConversionError, "conversion to JSON failed: the text is malformed");
    return {node};
  }

  void raise(ErrorCode code, const char* message) {
    errors_->add(row_, std::make_shared<Error>(code, message));
  }

  ConstructorCall call_;
  Tree tree_;
  std::vector<Member> members_;
  std::string text_;
  std::span<const VectorPtr> arguments_;
  RowErrors* errors_ = nullptr;
  uint32_t row_ = 0;
};

std::string nameOf(const ConstructorCall& call) {
  std::string name = fmt::format("json_{}[{} on null", call.isObject ? "object" : "array",
                                 call.nullOnNull ? "null" : "absent");
  for (size_t i = 0; i < call.isJson.size(); ++i) {
    if (call.isJson[i]) name += fmt::format(" {} as json", i + 1);
  }
  return fmt::format("{}{}{}]", name, call.uniqueKeys ? " with unique keys" : "",
                     call.astral == Astral::kPlain ? " unescaped" : "");
}

}  // namespace

ScalarFunctionPtr constructorFunction(const ConstructorCall& call, std::vector<Type> parameterTypes) {
  return std::make_shared<ScalarFunction>(
      ScalarFunction{.name = nameOf(call),
                     .parameterTypes = std::move(parameterTypes),
                     .resultType = Type::varchar(),
                     .handlesNulls = true,
                     .makeKernel = [call] { return std::make_unique<ConstructorKernel>(call); }});
}

}  // namespace rubato::json
