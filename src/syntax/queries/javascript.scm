[
  (field_definition property: (_) @name value: [(arrow_function) (function_expression)])
  (field_definition
    property: (_) @name
    value: (call_expression arguments: (arguments [(arrow_function) (function_expression)])))
] @symbol

(field_definition property: (_) @name value: (object) @members) @scope
