//! Assertions, as each framework spells them.

use crate::Framework;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    True,
    /// The same, but that the test cannot go on without it.
    Required,
    Int,
    Unsigned,
    /// Exact, where a framework's own allows for rounding.
    Float,
    Text,
    Pointer,
    /// It takes a size too.
    Bytes,
}

/// For pathlens's own runner, Unity, cmocka, Criterion and Check.
const NAMES: [(Check, [&str; 5]); 9] = [
    (Check::True, ["PL_CHECK", "TEST_ASSERT_TRUE", "assert_true", "cr_assert", "ck_assert"]),
    (Check::Required, ["PL_REQUIRE", "TEST_ASSERT_TRUE", "assert_true", "cr_assert", "ck_assert"]),
    (
        Check::Int,
        ["PL_CHECK_INT", "TEST_ASSERT_EQUAL_INT", "assert_int_equal", "cr_assert_eq", "ck_assert_int_eq"],
    ),
    (
        Check::Unsigned,
        ["PL_CHECK_UINT", "TEST_ASSERT_EQUAL_UINT", "assert_int_equal", "cr_assert_eq", "ck_assert_uint_eq"],
    ),
    (Check::Int, ["PL_CHECK_EQUAL"; 5]),
    (Check::Float, ["PL_CHECK_FLOAT"; 5]),
    (
        Check::Text,
        [
            "PL_CHECK_TEXT",
            "TEST_ASSERT_EQUAL_STRING",
            "assert_string_equal",
            "cr_assert_str_eq",
            "ck_assert_str_eq",
        ],
    ),
    (
        Check::Pointer,
        ["PL_CHECK_POINTER", "TEST_ASSERT_EQUAL_PTR", "assert_ptr_equal", "cr_assert_eq", "ck_assert_ptr_eq"],
    ),
    (
        Check::Bytes,
        [
            "PL_CHECK_BYTES",
            "TEST_ASSERT_EQUAL_MEMORY",
            "assert_memory_equal",
            "cr_assert_arr_eq",
            "ck_assert_mem_eq",
        ],
    ),
];
/// Its assertions take the expected value first.
const UNITY: usize = 1;

impl Check {
    /// The one that a macro makes, with whether it takes the expected value first.
    pub(crate) fn named(name: &str) -> Option<(Self, bool)> {
        NAMES.iter().find_map(|(check, names)| {
            let column = names.iter().position(|it| *it == name)?;
            Some((*check, column == UNITY && !matches!(check, Self::True | Self::Required)))
        })
    }

    /// `arguments` start with the actual value.
    pub(crate) fn spelled(self, framework: Framework, arguments: &[&str]) -> String {
        let column = match framework {
            Framework::Plain => 0,
            Framework::Unity | Framework::Ceedling => UNITY,
            Framework::Cmocka => 2,
            Framework::Criterion => 3,
            Framework::Check => 4,
        };
        let name = NAMES.iter().find(|(check, _)| *check == self).map_or("", |(_, names)| names[column]);
        let mut arguments = arguments.to_vec();
        if Self::named(name).is_some_and(|(_, is_swapped)| is_swapped) {
            arguments.swap(0, 1);
        }
        format!("{name}({});", arguments.join(", "))
    }
}
