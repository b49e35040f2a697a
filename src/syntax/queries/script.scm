; What JavaScript and TypeScript share.
[
  (function_declaration name: (_) @name)
  (generator_function_declaration name: (_) @name)
  (method_definition name: (_) @name)
  (class_declaration name: (_) @name body: (_) @members)
  (export_statement "default" @name value: [(arrow_function) (function_expression)])
] @symbol

; A function that is given a name, bare or wrapped as in `memo(() => …)`.
[
  (variable_declarator name: (_) @name value: [(arrow_function) (function_expression)])
  (variable_declarator
    name: (_) @name
    value: (call_expression arguments: (arguments [(arrow_function) (function_expression)])))
  (assignment_expression left: (_) @name right: [(arrow_function) (function_expression)])
  (assignment_expression
    left: (_) @name
    right: (call_expression arguments: (arguments [(arrow_function) (function_expression)])))
  (pair key: (_) @name value: [(arrow_function) (function_expression)])
  (pair
    key: (_) @name
    value: (call_expression arguments: (arguments [(arrow_function) (function_expression)])))
] @symbol

[
  (variable_declarator name: (_) @name value: (object) @members)
  (assignment_expression left: (_) @name right: (object) @members)
  (pair key: (_) @name value: (object) @members)
] @scope

[(export_statement) (lexical_declaration) (variable_declaration) (expression_statement)] @wrapper

[(decorator) (comment)] @preamble
