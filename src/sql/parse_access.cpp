// Roles and privileges.
#include "base/text.h"
#include "sql/statement_rules.h"

namespace rubato::grammar {
namespace {

bool acceptAll(TokenCursor& tokens, std::string_view phrase) {
  return !tokens.acceptPhrase({phrase}).empty();
}

std::optional<ast::Principal> optionalGrantor(TokenCursor& tokens, std::string_view phrase) {
  if (!acceptAll(tokens, phrase)) return std::nullopt;
  const std::optional<std::string> current = tokens.acceptAny({"CURRENT_USER", "CURRENT_ROLE"});
  return current ? ast::Principal{*current} : principal(tokens);
}

std::optional<ast::Identifier> optionalCatalog(TokenCursor& tokens) {
  return optionalAfter(tokens, "IN", identifier);
}

StatementNode createRole(TokenCursor& tokens, Opening&) {
  return ast::CreateRole{identifier(tokens), optionalGrantor(tokens, "WITH ADMIN"), optionalCatalog(tokens)};
}

StatementNode setRole(TokenCursor& tokens, Opening&) {
  ast::SetRole node{tokens.acceptPhrase({"ALL", "NONE"})};
  if (node.keyword.empty()) node.name = identifier(tokens);
  node.catalog = optionalCatalog(tokens);
  return node;
}

ast::RoleGrant roleGrant(TokenCursor& tokens, bool revoke) {
  ast::RoleGrant node{
      .revoke = revoke,
      .adminOption = revoke && tokens.at("OPTION", 1) && acceptAll(tokens, "ADMIN OPTION FOR")};
  node.roles = commaSeparated(tokens, identifier);
  tokens.expect(revoke ? "FROM" : "TO");
  node.grantees = commaSeparated(tokens, principal);
  if (!revoke) node.adminOption = acceptAll(tokens, "WITH ADMIN OPTION");
  node.grantor = optionalGrantor(tokens, "GRANTED BY");
  node.catalog = optionalCatalog(tokens);
  return node;
}

std::string privilege(TokenCursor& tokens) {
  return tokens.expectAny({"CREATE", "SELECT", "DELETE", "INSERT", "UPDATE"});
}

StatementNode privilegeGrant(TokenCursor& tokens, Opening& opening) {
  ast::PrivilegeGrant node{asciiLower(opening.keywords)};
  const bool revoke = node.action == "revoke";
  node.grantOption = revoke && acceptAll(tokens, "GRANT OPTION FOR");
  if (!acceptAll(tokens, "ALL PRIVILEGES")) node.privileges = commaSeparated(tokens, privilege);
  tokens.expect("ON");
  // SCHEMA may be a table's name.
  node.onSchema =
      tokens.peek(1).isName() && !(tokens.at("TO", 1) && !tokens.at("TO", 2)) && tokens.accept("SCHEMA");
  if (!node.onSchema) tokens.accept("TABLE");
  node.object = qualifiedName(tokens);
  node.grantee = after(tokens, revoke ? "FROM" : "TO", principal);
  if (node.action == "grant") node.grantOption = acceptAll(tokens, "WITH GRANT OPTION");
  return node;
}

// A list of privileges ends with ON, and one of roles does not.
StatementNode grantOrRevoke(TokenCursor& tokens, Opening& opening) {
  size_t last = 0;
  while (tokens.at(",", last + 1)) last += 2;
  const bool privileges = tokens.at("ON", last + 1) || tokens.peek().kind == TokenKind::kReserved ||
                          tokens.atSequence({"ALL", "PRIVILEGES"}) || tokens.atSequence({"GRANT", "OPTION"});
  if (privileges) return privilegeGrant(tokens, opening);
  return roleGrant(tokens, opening.keywords == "REVOKE");
}

StatementNode showGrants(TokenCursor& tokens, Opening&) {
  ast::ShowAccess node{"grants"};
  if (!tokens.acceptPhrase({"ON", "ON TABLE"}).empty()) node.source = qualifiedName(tokens);
  return node;
}

StatementNode showRoles(TokenCursor& tokens, Opening& opening) {
  ast::ShowAccess node{asciiLower(opening.keywords.substr(opening.keywords.find(' ') + 1))};
  if (tokens.acceptAny({"FROM", "IN"})) node.source = ast::QualifiedName{{identifier(tokens)}};
  return node;
}

constexpr StatementRule kRules[] = {
    {"CREATE ROLE", createRole},     {"SET ROLE", setRole},
    {"GRANT", grantOrRevoke},        {"REVOKE", grantOrRevoke},
    {"DENY", privilegeGrant},        {"SHOW GRANTS", showGrants},
    {"SHOW ROLES", showRoles},       {"SHOW CURRENT ROLES", showRoles},
    {"SHOW ROLE GRANTS", showRoles},
};

}  // namespace

std::span<const StatementRule> accessRules() { return kRules; }

ast::Principal principal(TokenCursor& tokens) {
  const bool hasKind = tokens.peek(1).isName() && !tokens.at("BY", 2);
  return {hasKind ? tokens.acceptPhrase({"USER", "ROLE"}) : "", identifier(tokens)};
}

}  // namespace rubato::grammar
