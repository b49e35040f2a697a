[
  (method name: (_) @name)
  (singleton_method name: (_) @name)
  (class name: (_) @qualified body: (_)? @members)
] @symbol

; As in `private def total`.
(call arguments: (argument_list (method name: (_) @name))) @symbol

[
  (module name: (_) @qualified body: (_) @members)
  (singleton_class body: (_) @members)
] @scope

(call
  method: (_) @_method
  arguments: (argument_list (_) @name)
  block: (_ body: (_) @members)
  (#any-of? @_method "describe" "context" "feature" "shared_examples" "namespace")) @scope

(call
  method: (_) @_method
  arguments: (argument_list (_) @name)
  block: (_)
  (#any-of? @_method "it" "test" "specify" "scenario" "example" "task")) @symbol

(call method: (_) @name block: (_) (#any-of? @name "it" "specify" "before" "after" "setup")) @symbol

; Any other block or condition may hold definitions, as `included do` does.
(call block: (_ body: (_) @members)) @scope

[(if) (unless) (then) (elsif) (else) (assignment)] @scope

(comment) @preamble
