; Later patterns take precedence.
(name) @variable

(function name: (name) @function)
(call name: (name) @function.call)
((call name: (name) @function.builtin) (#any-of? @function.builtin "old" "len"))
(call name: (name) @type argument: (labeled))
(record name: (name) @type)
(type_name) @type
(basic_type) @type.builtin
(constant name: (name) @constant)
(function parameter: (member name: (name) @variable.parameter))
(record field: (member name: (name) @property))
(labeled name: (name) @property)
(field name: (name) @property)

(number) @number
(boolean) @boolean
(string) @string
(comment) @comment

["fn" "record" "const" "let" "test" "requires" "ensures" "assert" "assume"] @keyword
["if" "else"] @keyword.conditional
["while" "for" "in" "break" "continue"] @keyword.repeat
"return" @keyword.return

(_ operator: _ @operator)
["->" ".."] @operator
["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," ";" ":" "."] @punctuation.delimiter
