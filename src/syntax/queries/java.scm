[
  (method_declaration name: (_) @name)
  (constructor_declaration name: (_) @name)
  (class_declaration name: (_) @name body: (_) @members)
  (interface_declaration name: (_) @name body: (_) @members)
  (enum_declaration name: (_) @name body: (_) @members)
  (record_declaration name: (_) @name body: (_) @members)
] @symbol

(enum_body_declarations) @wrapper

[(line_comment) (block_comment)] @preamble
