if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'mini'

syntax keyword miniKeyword fn record const let requires ensures assert assume return break continue
syntax keyword miniConditional if else
syntax keyword miniRepeat while for in
syntax keyword miniType int bool
syntax keyword miniBoolean true false
syntax match miniFunction /\<\h\w*\ze(/
syntax match miniKeyword /\<test\ze\s*"/
syntax match miniNumber /\<\d\w*/
syntax region miniString start=/"/ end=/"/ oneline
syntax region miniComment start=+//+ end=/$/ contains=@Spell
syntax region miniComment start=+/\*+ end=+\*/+

highlight default link miniKeyword Keyword
highlight default link miniConditional Conditional
highlight default link miniRepeat Repeat
highlight default link miniType Type
highlight default link miniBoolean Boolean
highlight default link miniFunction Function
highlight default link miniNumber Number
highlight default link miniString String
highlight default link miniComment Comment
