[
  (function_definition name: (_) @name)
  (method_declaration name: (_) @name)
  (property_declaration (property_element name: (variable_name (name) @name)))
  (const_declaration (const_element (name) @name))
  (class_declaration name: (_) @name body: (_) @members)
  (interface_declaration name: (_) @name body: (_) @members)
  (trait_declaration name: (_) @name body: (_) @members)
  (enum_declaration name: (_) @name body: (_) @members)
] @symbol

[
  (namespace_definition body: (_) @members)
  (if_statement body: (_) @members)
  (return_statement (object_creation_expression (anonymous_class body: (_) @members)))
] @scope

; Pest's tests.
(function_call_expression
  function: (_) @_function
  arguments: (arguments (argument) @name (argument (anonymous_function body: (_) @members)))
  (#any-of? @_function "describe")) @scope

(function_call_expression
  function: (_) @_function
  arguments: (arguments (argument) @name)
  (#any-of? @_function "it" "test")) @symbol

[(expression_statement) (member_call_expression)] @wrapper

(comment) @preamble
