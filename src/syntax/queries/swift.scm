(class_declaration "extension" name: (_) @name body: (_) @members) @scope

; Quick's tests.
(function_declaration name: (_) @name body: (_ (statements) @members) (#any-of? @name "spec")) @symbol

(call_expression
  (simple_identifier) @_function
  (call_suffix (value_arguments (value_argument) @name) (lambda_literal (statements) @members))
  (#any-of? @_function "describe" "context")) @scope

(call_expression
  (simple_identifier) @_function
  (call_suffix (value_arguments (value_argument) @name) (lambda_literal))
  (#any-of? @_function "it")) @symbol

[
  (function_declaration name: (_) @name)
  (protocol_function_declaration name: (_) @name)
  (property_declaration name: (_) @name)
  (typealias_declaration name: (_) @name)
  (init_declaration "init" @name)
  (deinit_declaration "deinit" @name)
  (subscript_declaration "subscript" @name)
  (class_declaration name: (_) @name body: (_) @members)
  (protocol_declaration name: (_) @name body: (_) @members)
] @symbol

[(comment) (multiline_comment)] @preamble
