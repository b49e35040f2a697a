[
  (function_definition declarator: (_) @qualified)
  (preproc_function_def name: (_) @name)
  (type_definition declarator: (_) @qualified)
  (struct_specifier name: (_) @name body: (_))
  (union_specifier name: (_) @name body: (_))
  (enum_specifier name: (_) @name body: (_))
] @symbol

[
  (linkage_specification)
  (declaration_list)
  (preproc_if)
  (preproc_ifdef)
  (preproc_elif)
  (preproc_else)
] @scope

(comment) @preamble
