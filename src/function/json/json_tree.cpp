#include "function/json/json_tree.h"

#include <algorithm>
#include <numeric>

namespace rubato::json {
namespace {

// A few keys are told apart faster by comparing all pairs than by sorting.
bool areFewAndDistinct(std::span<const Node> members) {
  constexpr size_t kFew = 16;
  if (members.size() > kFew) return false;
  for (size_t i = 1; i < members.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (members[i].key == members[j].key) return false;
    }
  }
  return true;
}

}  // namespace

void Tree::clear() {
  nodes_.clear();
  pending_.clear();
  textCount_ = 0;
}

std::string& Tree::newText() {
  if (textCount_ == texts_.size()) texts_.emplace_back();
  std::string& text = texts_[textCount_++];
  text.clear();
  return text;
}

std::string_view Tree::textOf(const Reader& reader) {
  return reader.hasEscapes() ? reader.text(newText(), LoneSurrogates::kKeep) : reader.raw();
}

Node Tree::read(Reader& reader, Token token) {
  if (token == Token::kInvalid) return {};
  if (!isContainer(token)) return {.token = token, .text = textOf(reader)};
  const bool isArray = token == Token::kArray;
  const size_t begin = pending_.size();
  while (isArray ? reader.nextElement() : reader.nextMember()) {
    const std::string_view key = isArray ? std::string_view() : textOf(reader);
    Node child = read(reader, reader.value());
    child.key = key;
    pending_.push_back(child);
  }
  const std::span items(pending_.begin() + begin, pending_.end());
  const Node node = container(token, items.first(isArray ? items.size() : arrangeMembers(items)));
  pending_.resize(begin);
  return node;
}

Node Tree::container(Token token, std::span<const Node> children) {
  const size_t first = nodes_.size();
  std::ranges::copy(children, nodes_.resize(first + children.size()) + first);
  return {
      .token = token, .first = static_cast<uint32_t>(first), .size = static_cast<uint32_t>(children.size())};
}

size_t Tree::arrangeMembers(std::span<Node> members) {
  if (order_ == KeyOrder::kAsWritten && areFewAndDistinct(members)) return members.size();
  byKey_.resize(members.size());
  std::iota(byKey_.begin(), byKey_.end(), 0);
  std::ranges::sort(byKey_, [&](uint32_t a, uint32_t b) {
    return members[a].key == members[b].key ? a < b : keyPrecedes(members[a].key, members[b].key);
  });
  sorted_.clear();
  for (size_t i = 0; i < byKey_.size();) {
    Node& first = members[byKey_[i]];
    for (++i; i < byKey_.size() && members[byKey_[i]].key == first.key; ++i) {
      first = members[byKey_[i]];
      members[byKey_[i]].token = Token::kInvalid;
    }
    sorted_.push_back(first);
  }
  if (order_ == KeyOrder::kSorted) {
    std::ranges::copy(sorted_, members.begin());
  } else {
    std::ignore = std::ranges::remove(members, Token::kInvalid, &Node::token);
  }
  return sorted_.size();
}

void Tree::append(std::string& out, const Node& node, Astral astral) const {
  if (node.token == Token::kString) return appendQuoted(out, node.text, astral);
  if (!isContainer(node.token)) return appendUnquoted(out, node.token, node.text);
  const bool isArray = node.token == Token::kArray;
  out += isArray ? '[' : '{';
  bool first = true;
  for (const Node& child : children(node)) {
    if (!std::exchange(first, false)) out += ',';
    if (!isArray) {
      appendQuoted(out, child.key, astral);
      out += ':';
    }
    append(out, child, astral);
  }
  out += isArray ? ']' : '}';
}

bool Tree::appendCanonical(std::string& out, std::string_view text) {
  clear();
  Reader reader(text);
  const Node root = read(reader, reader.value());
  if (!reader.finished()) return false;
  append(out, root);
  return true;
}

}  // namespace rubato::json
