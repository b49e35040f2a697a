[
  (function_definition name: (_) @name)
  (class_definition name: (_) @name body: (_) @members)
] @symbol

(decorated_definition) @wrapper

[(decorator) (comment)] @preamble
