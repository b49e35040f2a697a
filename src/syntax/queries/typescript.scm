[
  (type_alias_declaration name: (_) @name)
  (enum_declaration name: (_) @name)
  (interface_declaration name: (_) @name)
  (abstract_class_declaration name: (_) @name body: (_) @members)
] @symbol

(internal_module name: (_) @name body: (_) @members) @scope

[
  (public_field_definition name: (_) @name value: [(arrow_function) (function_expression)])
  (public_field_definition
    name: (_) @name
    value: (call_expression arguments: (arguments [(arrow_function) (function_expression)])))
] @symbol

(public_field_definition name: (_) @name value: (object) @members) @scope
