// One top-level declaration of C17 with GNU extensions, in the canonical form that the front end writes:
//
//   name  any identifier but a typedef name    int     any keyword that names a basic type
//   type  a typedef name                       static  any storage class or function specifier
//   0     a number or a character              const   any qualifier
//   ""    a string                             asm     a whole `asm (...)`
//
// Likewise one operator stands for all that parse alike: `+` for `-`, `+=` for `<<=`, `sizeof` for `_Alignof`.
// Attributes are taken out. Arguments of theirs that must be evaluated follow the declaration, each after `@`.
//
// The grammar must stay free of conflicts: syntax errors are placed where the one parse gets stuck.

const BINARY = ['||', '&&', '|', '^', '&', '==', '<', '<<', '+', choice('*', '/')];
const ASSIGNMENT = 1;
const CONDITIONAL = 2;
const PREFIX = CONDITIONAL + BINARY.length + 1;
const SIZEOF = PREFIX + 1;
const POSTFIX = SIZEOF + 1;

const list1 = item => seq(item, repeat(seq(',', item)));
const list = item => optional(list1(item));
const parens = (...items) => seq('(', ...items, ')');
const bracedList = item => seq('{', optional(seq(list1(item), optional(','))), '}');

module.exports = grammar({
  name: 'marked_c',
  extras: _ => [/\s/],
  inline: $ => [$._expressions, $._plain_statement, $._label, $._specifier],

  rules: {
    unit: $ => seq(
      choice(
        $.function_definition,
        $.declaration,
        alias($.implicit_declaration, $.declaration),
        $.static_assertion,
        $.asm_statement,
        $.empty,
      ),
      repeat(seq('@', parens(choice($._expression, $.type_name)))),
    ),

    // Declarations

    function_definition: $ => seq(optional($.specifiers), $._declarator, repeat($.declaration), $.block),
    declaration: $ => seq($.specifiers, list($.init_declarator), ';'),
    implicit_declaration: $ => seq(list1($.init_declarator), ';'),
    init_declarator: $ => seq($._declarator, optional('asm'), optional(seq('=', $._initializer))),
    static_assertion: $ => seq('_Static_assert', parens($._expression, optional(seq(',', $.string))), ';'),

    specifiers: $ => repeat1($._specifier),
    _specifier: $ => choice($.storage, $.qualifier, $.basic_type, $.typedef_name, $.record, $.enum, $.typeof),
    storage: _ => 'static',
    qualifier: _ => 'const',
    basic_type: _ => 'int',
    typedef_name: _ => 'type',
    typeof: $ => seq('typeof', parens(choice($._expressions, $.type_name))),
    type_name: $ => seq($.specifiers, optional($._abstract_declarator)),

    record: $ => seq('struct', choice($.name, seq(optional($.name), $.members))),
    members: $ => seq('{', repeat(choice($.member_declaration, $.static_assertion, ';')), '}'),
    member_declaration: $ => seq($.specifiers, list($.member), ';'),
    member: $ => choice(seq($._declarator, optional($.width)), $.width),
    width: $ => seq(':', $._expression),

    // The colon before an underlying type is written `::`, to tell it from that of a bit-field.
    enum: $ => seq(
      'enum',
      choice($.name, seq(optional($.name), optional(seq('::', alias($.underlying, $.specifiers))), $.enumerators)),
    ),
    underlying: $ => repeat1(choice($.basic_type, $.typedef_name)),
    enumerators: $ => bracedList($.enumerator),
    enumerator: $ => seq($.name, optional(seq('=', $._expression))),

    _declarator: $ => choice($.pointer_declarator, $._direct_declarator),
    _direct_declarator: $ => choice($.name, parens($._declarator), $.array_declarator, $.function_declarator),
    pointer_declarator: $ => seq('*', repeat($.qualifier), $._declarator),
    array_declarator: $ => seq($._direct_declarator, $.bound),
    function_declarator: $ => seq($._direct_declarator, choice($.parameters, $.parameter_names)),

    _abstract_declarator: $ => choice(alias($.abstract_pointer, $.pointer_declarator), $._direct_abstract),
    _direct_abstract: $ => choice(
      parens($._abstract_declarator),
      alias($.abstract_array, $.array_declarator),
      alias($.abstract_function, $.function_declarator),
    ),
    abstract_pointer: $ => seq('*', repeat($.qualifier), optional($._abstract_declarator)),
    abstract_array: $ => seq(optional($._direct_abstract), $.bound),
    abstract_function: $ => seq(optional($._direct_abstract), $.parameters),

    bound: $ => seq('[', repeat(choice('const', 'static')), optional(choice($._expression, '*')), ']'),
    parameters: $ => parens(list(choice($.parameter, $.ellipsis))),
    parameter: $ => seq($.specifiers, optional(choice($._declarator, $._abstract_declarator))),
    parameter_names: $ => parens(list1($.name)),
    ellipsis: _ => '...',

    _initializer: $ => choice($._expression, $.initializer_list),
    initializer_list: $ => bracedList(choice($._initializer, $.designated)),
    designated: $ => choice(
      seq(repeat1($._designator), '=', $._initializer),
      seq(alias($.old_field_designator, $.field_designator), $._initializer),
    ),
    _designator: $ => choice($.field_designator, $.index_designator),
    field_designator: $ => seq('.', $.name),
    old_field_designator: $ => seq($.name, ':'),
    index_designator: $ => seq('[', $._expression, optional(seq('...', $._expression)), ']'),

    // Statements. In a block a label is an item of its own, so that a long `switch` is flat.

    block: $ => seq(
      '{',
      repeat(choice($.declaration, $.static_assertion, $.local_labels, $.nested_function, $._label, $._plain_statement)),
      '}',
    ),
    nested_function: $ => seq($.specifiers, $._declarator, $.block),
    _statement: $ => choice($.labeled, $._plain_statement),
    labeled: $ => seq(repeat1($._label), $._plain_statement),
    _label: $ => choice($.label, $.case),
    label: $ => seq($.name, ':'),
    case: $ => seq(choice('default', seq('case', $._expression, optional(seq('...', $._expression)))), ':'),
    local_labels: $ => seq('__label__', list1($.name), ';'),

    _plain_statement: $ => choice(
      $.block, $.empty, $.expression_statement, $.if, $.switch, $.while, $.do, $.for,
      $.goto, $.computed_goto, $.break, $.continue, $.return, $.asm_statement,
    ),
    empty: _ => ';',
    expression_statement: $ => seq($._expressions, ';'),
    if: $ => prec.right(seq('if', parens($._expressions), $._statement, optional(seq('else', $._statement)))),
    switch: $ => seq('switch', parens($._expressions), $._statement),
    while: $ => seq('while', parens($._expressions), $._statement),
    do: $ => seq('do', $._statement, 'while', parens($._expressions), ';'),
    for: $ => seq(
      'for',
      parens(choice($.declaration, $.expression_statement, $.empty), optional($.test), ';', optional($.step)),
      $._statement,
    ),
    test: $ => $._expressions,
    step: $ => $._expressions,
    goto: $ => seq('goto', $.name, ';'),
    computed_goto: $ => seq('goto', '*', $._expressions, ';'),
    break: _ => seq('break', ';'),
    continue: _ => seq('continue', ';'),
    return: $ => seq('return', optional($._expressions), ';'),
    asm_statement: _ => seq('asm', ';'),

    // Expressions

    _expressions: $ => choice($._expression, $.comma),
    _expression: $ => choice(
      $.name, $.constant, $.string, $.parenthesized, $.statement_expression, $.generic, $.compound_literal,
      $.call, $.subscript, $.access, $.postfix, $.prefix, $.label_address, $.sizeof, $.cast,
      $.binary, $.conditional, $.assignment, $.va_arg, $.offsetof, $.types_compatible,
    ),
    name: _ => 'name',
    constant: _ => '0',
    string: _ => repeat1('""'),
    comma: $ => seq($._expressions, ',', $._expression),
    parenthesized: $ => parens($._expressions),
    statement_expression: $ => parens($.block),
    generic: $ => seq('_Generic', parens($._expression, ',', list1($.association))),
    association: $ => seq(choice($.type_name, 'default'), ':', $._expression),
    compound_literal: $ => seq(parens($.type_name), $.initializer_list),
    call: $ => prec(POSTFIX, seq($._expression, parens(list($._expression)))),
    subscript: $ => prec(POSTFIX, seq($._expression, '[', $._expressions, ']')),
    access: $ => prec(POSTFIX, seq($._expression, choice('.', '->'), $.name)),
    postfix: $ => prec(POSTFIX, seq($._expression, '++')),
    prefix: $ => prec(PREFIX, seq(choice('++', '&', '*', '+', '!'), $._expression)),
    label_address: $ => seq('&&', $.name),
    sizeof: $ => choice(
      prec(PREFIX, seq('sizeof', $._expression)),
      prec(SIZEOF, seq('sizeof', parens($.type_name))),
    ),
    cast: $ => prec(PREFIX, seq(parens($.type_name), $._expression)),
    binary: $ => choice(...BINARY.map((operator, level) =>
      prec.left(CONDITIONAL + 1 + level, seq($._expression, operator, $._expression)))),
    conditional: $ =>
      prec.right(CONDITIONAL, seq($._expression, '?', optional($._expressions), ':', $._expression)),
    assignment: $ => prec.right(ASSIGNMENT, seq($._expression, choice('=', '+='), $._expression)),
    va_arg: $ => seq('va_arg', parens($._expression, ',', $.type_name)),
    offsetof: $ => seq('offsetof', parens($.type_name, ',', $.name, repeat($._designator))),
    types_compatible: $ => seq('types_compatible', parens($.type_name, ',', $.type_name)),
  },
});
