// Mini, as in docs/reference/mini.md. The grammar has no conflicts, so an error lies where the one parse gets stuck.

// From the loosest to the tightest.
const OPERATORS = [
  ["||"],
  ["&&"],
  ["==", "!=", "<", "<=", ">", ">="],
  ["|"],
  ["^"],
  ["&"],
  ["<<", ">>"],
  ["+", "-"],
  ["*", "/", "%"],
];
const PREFIX = OPERATORS.length + 1;
const POSTFIX = PREFIX + 1;

const anyOf = (rules) => (rules.length > 1 ? choice(...rules) : rules[0]);
const list = (item) => seq(item, repeat(seq(",", item)), optional(","));
const binding = ($, keyword) =>
  seq(keyword, field("name", $.name), optional(seq(":", field("type", $._type))), "=", field("value", $._expression), ";");

module.exports = grammar({
  name: "mini",
  extras: ($) => [/\s/, $.comment],
  word: ($) => $.name,

  rules: {
    source: ($) => repeat(choice($.function, $.record, $.constant, $.variable, $.test)),

    function: ($) =>
      seq(
        "fn",
        field("name", $.name),
        "(",
        optional(list(field("parameter", $.member))),
        ")",
        optional(seq("->", field("result", $._type))),
        repeat(field("clause", choice($.requires, $.ensures))),
        field("body", $.block),
      ),
    requires: ($) => seq("requires", field("condition", $._expression)),
    ensures: ($) => seq("ensures", field("condition", $._expression)),
    record: ($) => seq("record", field("name", $.name), "{", list(field("field", $.member)), "}"),
    member: ($) => seq(field("name", $.name), ":", field("type", $._type)),
    constant: ($) => binding($, "const"),
    test: ($) => seq("test", field("name", $.string), field("body", $.block)),

    _type: ($) => choice($.basic_type, alias($.name, $.type_name), $.array_type),
    basic_type: () => choice("int", "bool"),
    array_type: ($) => seq("[", field("element", $._type), ";", field("length", $._expression), "]"),

    block: ($) => seq("{", repeat(field("statement", $._statement)), "}"),
    _statement: ($) =>
      choice($.variable, $.assignment, $.if, $.while, $.for, $.return, $.break, $.continue, $.assert, $.assume, $.effect),
    variable: ($) => binding($, "let"),
    assignment: ($) =>
      seq(
        field("target", $._expression),
        field("operator", choice("=", "+=", "-=", "*=", "/=", "%=")),
        field("value", $._expression),
        ";",
      ),
    if: ($) =>
      seq(
        "if",
        field("condition", $._expression),
        field("then", $.block),
        optional(seq("else", field("else", choice($.block, $.if)))),
      ),
    while: ($) => seq("while", field("condition", $._expression), field("body", $.block)),
    for: ($) =>
      seq(
        "for",
        field("name", $.name),
        "in",
        field("start", $._expression),
        "..",
        field("end", $._expression),
        field("body", $.block),
      ),
    return: ($) => seq("return", optional(field("value", $._expression)), ";"),
    break: () => seq("break", ";"),
    continue: () => seq("continue", ";"),
    assert: ($) => seq("assert", field("condition", $._expression), ";"),
    assume: ($) => seq("assume", field("condition", $._expression), ";"),
    effect: ($) => seq(field("value", $._expression), ";"),

    _expression: ($) =>
      choice($.name, $.number, $.boolean, $.group, $.unary, $.binary, $.call, $.index, $.field, $.array, $.repeat),
    boolean: () => choice("true", "false"),
    group: ($) => seq("(", field("value", $._expression), ")"),
    unary: ($) => prec(PREFIX, seq(field("operator", choice("-", "!")), field("value", $._expression))),
    binary: ($) =>
      choice(
        ...OPERATORS.map((operators, level) =>
          prec.left(
            level + 1,
            seq(field("left", $._expression), field("operator", anyOf(operators)), field("right", $._expression)),
          ),
        ),
      ),
    // With labels, it makes a record.
    call: ($) => seq(field("name", $.name), "(", optional(list(field("argument", choice($._expression, $.labeled)))), ")"),
    labeled: ($) => seq(field("name", $.name), ":", field("value", $._expression)),
    index: ($) => prec(POSTFIX, seq(field("value", $._expression), "[", field("index", $._expression), "]")),
    field: ($) => prec(POSTFIX, seq(field("value", $._expression), ".", field("name", $.name))),
    array: ($) => seq("[", list(field("element", $._expression)), "]"),
    repeat: ($) => seq("[", field("element", $._expression), ";", field("length", $._expression), "]"),

    name: () => /[\p{L}_][\p{L}\p{N}_]*/,
    number: () => /[0-9][0-9a-zA-Z_]*/,
    string: () => /"[^"\r\n]*"/,
    comment: () => token(choice(/\/\/[^\r\n]*/, /\/\*[^*]*\*+([^/*][^*]*\*+)*\//)),
  },
});
