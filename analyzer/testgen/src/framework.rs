//! What differs between test frameworks. The tests themselves are the same in all.

use std::str::FromStr;

use pathlens_ir::Unit;

use crate::naming::Scope;
use crate::outside::Section;
use crate::support::INCLUSION;

const CMOCKA: &str = "#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#undef PL_CMOCKA
#include <cmocka.h>
#define PL_CMOCKA
";

/// What runs the tests, and reports their failures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framework {
    /// A `main` of its own, which needs no library.
    #[default]
    Plain,
    /// Unity, from ThrowTheSwitch.
    Unity,
    /// cmocka.
    Cmocka,
    /// Criterion, which brings its own `main`.
    Criterion,
    /// Check.
    Check,
    /// Unity as Ceedling runs it, with a `main` that it makes itself.
    Ceedling,
}

/// Each with its name, and the header that shows it to be in use.
const ALL: [(Framework, &str, &str); 6] = [
    (Framework::Unity, "unity", "unity.h"),
    (Framework::Cmocka, "cmocka", "cmocka.h"),
    (Framework::Criterion, "criterion", "criterion/criterion.h"),
    (Framework::Check, "check", "check.h"),
    (Framework::Ceedling, "ceedling", ""),
    (Framework::Plain, "plain", ""),
];

impl Framework {
    /// As `--framework` spells it.
    pub fn name(self) -> &'static str {
        ALL.iter().find(|(known, ..)| *known == self).map_or("", |(_, name, _)| name)
    }

    /// The one whose header a C file includes. A `check.h` in quotes is taken to be the project's own.
    pub fn used_in(text: &str) -> Option<Self> {
        if text.contains("#define PL_CEEDLING") {
            return Some(Self::Ceedling);
        }
        let mut included =
            text.lines().filter_map(|line| line.trim().strip_prefix('#')?.trim().strip_prefix("include"));
        included.find_map(|name| {
            let is_it = |(framework, _, header): &&(Self, &str, &str)| {
                name.contains(&format!("<{header}>"))
                    || (*framework != Self::Check && name.contains(&format!("\"{header}\"")))
            };
            ALL[..4].iter().find(is_it).map(|(framework, ..)| *framework)
        })
    }

    /// What its header declares under names that the source has is renamed.
    pub(crate) fn support(self, source: &Scope) -> String {
        // The line between the includes also keeps a formatter from sorting them.
        let own = match self {
            Self::Plain => "",
            Self::Unity => "#include \"unity.h\"\n#define PL_UNITY\n",
            Self::Ceedling => "#include \"unity.h\"\n#define PL_CEEDLING\n",
            Self::Cmocka => CMOCKA,
            Self::Criterion => "#include <criterion/criterion.h>\n#define PL_CRITERION\n",
            Self::Check => "#include <check.h>\n#define PL_LIBCHECK\n",
        };
        let fixtures = match self {
            Self::Unity | Self::Ceedling => "\nvoid setUp(void) { pl_forget(); }\nvoid tearDown(void) {}\n",
            _ => "",
        };
        let taken = || self.names().0.split_whitespace().filter(|name| source.has(name));
        let renames: String = taken().map(|name| format!("#define {name} pl_framework_{name}\n")).collect();
        let ends: String = taken().map(|name| format!("#undef {name}\n")).collect();
        format!("{renames}{own}{INCLUSION}{ends}{fixtures}")
    }

    /// The one whose assertions a test can use, where the source may have their names.
    pub(crate) fn unless_shadowed(self, source: &Scope) -> Self {
        let names = [
            "assert_true",
            "assert_int_equal",
            "assert_string_equal",
            "assert_ptr_equal",
            "assert_memory_equal",
        ];
        if self == Self::Cmocka && names.iter().any(|it| source.has(it)) { Self::Plain } else { self }
    }

    /// Ends those of its macros that have the name of one of the source's functions.
    pub(crate) fn freed_names(self, source: &Unit) -> Vec<Section> {
        let is_macro = |name: &&str| {
            let is_it = |it: &str| it.strip_suffix('*').map_or(it == *name, |start| name.starts_with(start));
            self.names().1.split_whitespace().any(is_it)
        };
        let own = source.symbols.iter().filter(|symbol| !source.file(symbol.span.file).is_system);
        let names = own.map(|symbol| &*symbol.name).filter(|name| !name.contains(':')).filter(is_macro);
        names.map(Section::freeing).collect()
    }

    /// What its header declares and defines that a program may well have too. A `*` stands for any ending.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Cmocka => (
                "print_error print_message vprint_error vprint_message mock_assert SourceLocation UnitTest GroupTest",
                "skip fail fail_msg mock mock_type mock_ptr_type will_return* expect_* check_expected* assert_* \
                 function_called ignore_function_calls run_test run_tests run_group_tests unit_test* group_test_* \
                 cast_to_* test_malloc test_calloc test_realloc test_free",
            ),
            Self::Check => (
                "Suite TCase SRunner TestResult TTest TFun SFun test_result print_output fork_status",
                "fail fail_if fail_unless mark_point ck_*",
            ),
            Self::Criterion => ("", "cr_*"),
            Self::Plain | Self::Unity | Self::Ceedling => ("", ""),
        }
    }

    /// With no test in it. Criterion has its own.
    pub(crate) fn main(self) -> String {
        let start = match self {
            Self::Plain => "int main(int argc, char **argv) {\n    pl_chosen = argc > 1 ? argv + 1 : NULL;\n",
            Self::Unity => "int main(void) {\n    UNITY_BEGIN();\n",
            Self::Ceedling => {
                "/* Ceedling's own takes its place. */\n__attribute__((weak)) int main(void) {\n    UNITY_BEGIN();\n"
            }
            Self::Cmocka => "int main(void) {\n",
            Self::Check => "int main(void) {\n    pl_case = tcase_create(\"paths\");\n",
            Self::Criterion => return String::new(),
        };
        format!("{start}    return pl_report();\n}}\n")
    }

    /// Takes the place of the C library's `exit`, or of its like.
    pub(crate) fn exit_stub(self, name: &str) -> Section {
        match (name, self) {
            ("exit", Self::Check) => Section::new(name, include_str!("support/check_exit.c")),
            _ => Section::new(name, format!("void {name}(int pl_status) {{ pl_exit(pl_status); }}\n")),
        }
    }

    /// What ends the `cc` command.
    pub(crate) fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::Plain | Self::Unity | Self::Ceedling => &["-lm"],
            Self::Cmocka => &["-lcmocka", "-lm"],
            Self::Criterion => &["-lcriterion", "-lm"],
            Self::Check => &["$(pkg-config --cflags --libs check)", "-lm"],
        }
    }
}

impl FromStr for Framework {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = ALL.iter().find(|(_, name, _)| *name == text).map(|(framework, ..)| *framework);
        found.ok_or("expected `plain`, `unity`, `cmocka`, `criterion`, `check` or `ceedling`".into())
    }
}
