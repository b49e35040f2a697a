[
  (function_item name: (_) @name)
  (function_signature_item name: (_) @name)
  (struct_item name: (_) @name)
  (enum_item name: (_) @name)
  (union_item name: (_) @name)
  (type_item name: (_) @name)
  (macro_definition name: (_) @name)
  (trait_item name: (_) @name body: (_) @members)
] @symbol

[
  (impl_item type: (_) @name body: (_) @members)
  (mod_item name: (_) @name body: (_) @members)
] @scope

[(attribute_item) (line_comment) (block_comment)] @preamble
