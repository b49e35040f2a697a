; These come before C's patterns.

; GoogleTest's `TEST(Suite, Name) {…}`.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list (parameter_declaration) @name (parameter_declaration) @name))
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST")) @symbol

[
  (class_specifier name: (_) @name body: (_) @members)
  (struct_specifier name: (_) @name body: (_) @members)
  (field_declaration declarator: (_) @qualified)
  (alias_declaration name: (_) @name)
  (concept_definition name: (_) @name)
] @symbol

(namespace_definition body: (_) @members) @scope

[(template_declaration) (field_declaration) (friend_declaration)] @wrapper
