; Kotest's tests are in a lambda for the base class, or in `init`.
(class_declaration
  name: (_) @name
  (delegation_specifiers
    (_ (constructor_invocation (value_arguments (value_argument (lambda_literal) @members)))))
  (class_body)? @members) @symbol

(anonymous_initializer
  "init" @name
  (block (call_expression [(call_expression) (string_literal)] (annotated_lambda))) @members) @symbol

(call_expression
  (call_expression (identifier) @_function (value_arguments (value_argument (string_literal) @name)))
  (annotated_lambda (lambda_literal) @members)
  (#any-of? @_function "describe" "context" "feature" "given" "Given" "When")) @scope

(call_expression
  (call_expression (identifier) @_function (value_arguments (value_argument (string_literal) @name)))
  (annotated_lambda)
  (#any-of? @_function "it" "test" "should" "scenario" "expect" "then" "Then")) @symbol

(call_expression (string_literal) @name (annotated_lambda)) @symbol

[
  (function_declaration name: (_) @name)
  (property_declaration (variable_declaration (identifier) @name))
  (secondary_constructor "constructor" @name)
  (anonymous_initializer "init" @name)
  (class_declaration name: (_) @name [(class_body) (enum_class_body)]? @members)
  (object_declaration name: (_) @name (class_body)? @members)
] @symbol

(companion_object (class_body) @members) @scope

[(line_comment) (block_comment)] @preamble
