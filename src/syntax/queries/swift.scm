(class_declaration "extension" name: (_) @name body: (_) @members) @scope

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
