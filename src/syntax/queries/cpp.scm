; These come before C's patterns.

; GoogleTest's `TEST(Suite, Name) {…}`.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list (parameter_declaration) @name (parameter_declaration) @name))
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST")) @symbol

; Catch2's and doctest's `TEST_CASE("title") {…}`, which parses as a call and then a block.
(expression_statement
  (call_expression function: (_) @_macro arguments: (argument_list (string_literal) @name))
  (#any-of? @_macro "TEST_CASE" "TEST_CASE_METHOD" "TEST_CASE_FIXTURE" "SCENARIO")) @heading

[
  (class_specifier name: (_) @name body: (_) @members)
  (struct_specifier name: (_) @name body: (_) @members)
  (field_declaration declarator: (_) @qualified)
  (alias_declaration name: (_) @name)
  (concept_definition name: (_) @name)
] @symbol

(namespace_definition body: (_) @members) @scope

[(template_declaration) (field_declaration) (friend_declaration)] @wrapper
