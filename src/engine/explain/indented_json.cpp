#include "engine/explain/indented_json.h"

#include "function/json/json_output.h"

namespace rubato::explain {

void IndentedJson::object(std::string_view key, FunctionRef<void()> members) {
  start(key);
  out_ += '{';
  first_ = true;
  ++depth_;
  members();
  --depth_;
  first_ ? out_.push_back(' ') : breakLine();
  out_ += '}';
  first_ = false;
}

void IndentedJson::array(std::string_view key, FunctionRef<void()> elements) {
  start(key);
  out_ += '[';
  first_ = true;
  elements();
  out_ += " ]";
  first_ = false;
}

void IndentedJson::text(std::string_view key, std::string_view value) {
  start(key);
  json::appendQuoted(out_, value, json::Astral::kPlain);
}

void IndentedJson::integer(std::string_view key, int64_t value) {
  start(key);
  out_ += std::to_string(value);
}

void IndentedJson::number(std::string_view key, double value) {
  start(key);
  json::appendFloating(out_, Type::doublePrecision(), value);
}

void IndentedJson::boolean(std::string_view key, bool value) {
  start(key);
  out_ += value ? "true" : "false";
}

void IndentedJson::start(std::string_view key) {
  if (!std::exchange(first_, false)) out_ += ',';
  if (key.empty()) {
    if (!out_.empty()) out_ += ' ';
    return;
  }
  breakLine();
  json::appendQuoted(out_, key);
  out_ += " : ";
}

void IndentedJson::breakLine() {
  out_ += '\n';
  out_.append(2 * depth_, ' ');
}

}  // namespace rubato::explain
