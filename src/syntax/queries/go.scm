[
  (function_declaration name: (_) @name)
  (method_declaration
    receiver: (parameter_list (parameter_declaration type: (_) @name))
    name: (_) @name)
  (type_spec name: (_) @name)
  (type_alias name: (_) @name)
] @symbol

(type_declaration) @wrapper

(comment) @preamble
