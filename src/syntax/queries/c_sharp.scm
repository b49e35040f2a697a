[
  (method_declaration name: (_) @name)
  (constructor_declaration name: (_) @name)
  (destructor_declaration name: (_) @name)
  (property_declaration name: (_) @name)
  (event_declaration name: (_) @name)
  (delegate_declaration name: (_) @name)
  (local_function_statement name: (_) @name)
  (field_declaration (variable_declaration (variable_declarator name: (_) @name)))
  (indexer_declaration "this" @name)
  (operator_declaration "operator" @name)
  (conversion_operator_declaration "operator" @name)
  (enum_declaration name: (_) @name)
  (class_declaration name: (_) @name body: (_)? @members)
  (struct_declaration name: (_) @name body: (_)? @members)
  (interface_declaration name: (_) @name body: (_)? @members)
  (record_declaration name: (_) @name body: (_)? @members)
] @symbol

(namespace_declaration body: (_) @members) @scope

[(file_scoped_namespace_declaration) (global_statement) (preproc_if)] @scope

(comment) @preamble
