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
